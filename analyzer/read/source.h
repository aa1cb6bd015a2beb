/* One file of a job: a collector's recording, or another profiler's trace. */
#pragma once

#include "read/recording/parts.h"
#include "store/file_format.h"

/* The part of a recording to report on. All zeroes for the usual. */
struct selection {
    int64_t since; /* by the wall clock: earlier events are left out */
    uint32_t run;  /* counted from 1 */
};

struct source {
    char *path;
    const struct trace_format *trace_format; /* NULL for a recording */
    /* A trace gets only the two start times, once it has been read. */
    struct file_header header;
    int64_t length; /* of a trace: fixed at the first read, so that a second sees the same events */
    struct selection selection;
    bool is_read_twice;
    part_list parts; /* of a recording that may still change, kept open for the second read */
    bool collector_alive;
    bool may_be_no_trace; /* its first bytes are not those of a profiler's trace */
    bool needs_export;    /* it is one of Nsight Systems' own reports; set even if opening fails */
    bool prefers_summary;
    bool was_found; /* in a folder, rather than named */
    int32_t rank;   /* the one that a trace gives itself, or -1 */
};

/* A new text: for a collector's files their folder, else the path. */
char *source_name(const struct source *source);

/* When it began by the wall clock; 0 for a trace on some other clock, or not yet read. */
int64_t source_recorded(const struct source *source);

void source_free(struct source *source);
