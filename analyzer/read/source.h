/* One collector's recording, opened for reading. */
#ifndef GPUWHY_READ_SOURCE_H
#define GPUWHY_READ_SOURCE_H

#include "model/catalog.h"
#include "model/ending.h"
#include "model/events.h"
#include "store/file_format.h"

struct source {
    char *path;
    struct file_header header;
    int64_t length; /* fixed at the first read, so that a second sees the same events */
    bool collector_alive;
};

/* Checks the file's header. Returns NULL, or a new text that says what is wrong with the file. */
char *source_open(struct source *source, const char *path);

/* Asks the collector, if it still runs on this host, to write all that it has. */
void source_catch_up(struct source *source);

/* Reads as far as the file is sound. */
struct ending source_read(struct source *source, struct catalog *catalog, event_sink sink,
                          void *context);

#endif
