/* Reads what a collector wrote. */
#pragma once

#include "model/catalog.h"
#include "model/ending.h"
#include "model/events.h"
#include "read/source.h"
#include "util/progress.h"

/* Takes the header from the file's first bytes. Returns NULL, or a new text that says what is
 * wrong.
 */
char *recording_check(struct source *source, const void *start, size_t bytes);

/* Asks the collector, if it still runs on this host, to write all that it has. */
void recording_catch_up(struct source *source);

struct ending recording_read(struct source *source, struct catalog *catalog, event_sink sink,
                             void *context, struct progress *progress);

/* Reads only as far as it takes to tell. `title`, unless NULL, gets a new text: what the job ran.
 */
bool recording_has_gpu_work(const struct source *source, char **title);

/* Asked before each block, with the number of its part, whether to go on. */
struct block_watcher {
    bool (*before_block)(void *context, uint32_t part);
    void *context;
};

struct ending recording_read_while(struct source *source, struct catalog *catalog, event_sink sink,
                                   void *context, const struct block_watcher *watcher);
