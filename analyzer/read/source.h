/* One file of a job: a collector's recording, or another profiler's trace. */
#pragma once

#include "model/catalog.h"
#include "model/events.h"
#include "read/outcome.h"
#include "read/recording/parts.h"
#include "store/file_format.h"
#include "util/progress.h"

/* The part of a recording to report on. All zeroes for the usual. */
struct selection {
    int64_t since; /* by the wall clock: earlier events are left out */
    uint32_t run;  /* counted from 1 */
};

struct source {
    char *path;
    enum input_format format;
    /* A trace gets only the two start times, once it has been read. */
    struct file_header header;
    int64_t length; /* of a trace: fixed at the first read, so that a second sees the same events */
    struct selection selection;
    bool is_read_twice;
    part_list parts; /* of a recording that may still change, kept open for the second read */
    bool collector_alive;
    bool may_be_other_json; /* its first bytes are not those of a profiler's trace */
    bool needs_export; /* it is one of Nsight Systems' own reports; set even if opening fails */
    bool prefers_summary;
    bool was_found; /* in a folder, rather than named */
    int32_t rank;   /* the one that a trace gives itself, or -1 */
};

/* Tells the format from the first bytes. */
struct outcome source_open(struct source *source, const char *path);

/* Reads as far as the file is sound. `progress` may be NULL. */
struct outcome source_read(struct source *source, struct catalog *catalog, event_sink sink,
                           void *context, struct progress *progress);

/* A new text: for a collector's files their folder, else the path. */
char *source_name(const struct source *source);

/* When it began by the wall clock; 0 for a trace on some other clock, or not yet read. */
int64_t source_recorded(const struct source *source);

/* Opens the summary that lies beside a recording, if there is one and it is of that recording. */
bool source_open_summary(struct source *summary, const struct source *source);

void source_free(struct source *source);
