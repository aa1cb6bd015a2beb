/* Reads one source into an analysis. */
#pragma once

#include "explain/timeline/kept_events.h"
#include "read/formats.h"

/* Keeps events for drawing too, unless `kept` is NULL. That takes the observer's place. */
struct analysis *analyse_source(struct source *source, const struct analysis_observer *observer,
                                struct kept_events **kept, struct progress *progress,
                                struct outcome *outcome);

/* From its summary, if it prefers that. The events make up for one that is missing or damaged. */
struct analysis *analyse_source_briefly(struct source *source, struct kept_events **kept,
                                        struct progress *progress, struct outcome *outcome);

/* NULL unless a summary was read. Otherwise the causes of findings that only events can give. */
const char *summary_mark(const struct analysis *analysis);
