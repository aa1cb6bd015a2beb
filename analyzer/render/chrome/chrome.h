/* A timeline in the Trace Event format, written as a second pass of the analysis goes along. */
#pragma once

#include "explain/timeline/gap_labels.h"
#include "render/json/writer.h"
#include "results/report.h"

#define CHROME_SAMPLE_STRIDE 64U

/* The ends of the spans that are open on a track, outermost first. */
struct span_row {
    uint32_t thread;
    VEC(int64_t) ends;
};

struct chrome_trace {
    json_writer json;
    int64_t from; /* the part to write, in nanoseconds from the start of the job */
    int64_t to;
    bool is_sample; /* of one slice in CHROME_SAMPLE_STRIDE, to learn the size from */
    uint64_t slices;
    uint64_t flows;

    /* Of the recording being written. */
    struct gap_labels labels;
    int64_t origin;
    int64_t pid_base;
    VEC(struct stream_rows) streams;
    VEC(char *) readable_names; /* by string */
    VEC(bool) threads_drawn;
    struct span_row spans[2]; /* operators and ranges; Python functions */
};

void chrome_begin(struct chrome_trace *trace, json_writer json, const struct report *report,
                  int64_t from, int64_t to);

/* `concluded` has already been over the recording; the observer is for the second pass. `origin` is
 * the start of the job on this recording's clock. */
struct analysis_observer chrome_begin_recording(struct chrome_trace *trace,
                                                const struct analysis *concluded, int64_t origin);
void chrome_end_recording(struct chrome_trace *trace);

void chrome_end(struct chrome_trace *trace);
