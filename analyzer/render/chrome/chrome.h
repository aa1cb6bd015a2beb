/* A timeline in the Trace Event format, written as a second pass of the analysis goes along. */
#pragma once

#include "render/chrome/tracks.h"
#include "results/report.h"

void chrome_begin(struct chrome_trace *trace, json_writer json, const struct report *report,
                  int64_t from, int64_t to);

/* `concluded` has already been over the recording; the observer is for the second pass. `origin` is
 * the start of the job on this recording's clock. */
struct analysis_observer chrome_begin_recording(struct chrome_trace *trace,
                                                const struct analysis *concluded, int64_t origin);
void chrome_end_recording(struct chrome_trace *trace);

void chrome_end(struct chrome_trace *trace);
