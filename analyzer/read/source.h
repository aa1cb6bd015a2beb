/* One file of a job: a collector's recording, or another profiler's trace. */
#ifndef GPUWHY_READ_SOURCE_H
#define GPUWHY_READ_SOURCE_H

#include "model/catalog.h"
#include "model/events.h"
#include "read/outcome.h"
#include "store/file_format.h"
#include "util/progress.h"

struct source {
    char *path;
    enum input_format format;
    /* A trace gets only the two start times, once it has been read. */
    struct file_header header;
    int64_t length; /* fixed at the first read, so that a second sees the same events */
    bool collector_alive;
    bool was_found; /* in a folder, rather than named */
    int32_t rank;   /* the one that a trace gives itself, or -1 */
};

/* Tells the format from the first bytes. */
struct outcome source_open(struct source *source, const char *path);

/* Reads as far as the file is sound. `progress` may be NULL. */
struct outcome source_read(struct source *source, struct catalog *catalog, event_sink sink,
                           void *context, struct progress *progress);

/* Whether a file's first bytes are those of a profiler's trace, rather than just of some JSON. */
bool source_begins_as_trace(const struct source *source);

/* Whether a file is one of Nsight Systems' own reports, which only it can read. */
bool source_needs_export(const char *path);

#endif
