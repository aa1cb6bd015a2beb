/* Unpacks, decodes and roughly sorts a recording's blocks on a second thread, while the analysis
 * works on the one before. That is about a quarter of a report's time. */
#pragma once

#include "read/recording/blocks.h"

struct read_ahead;

/* The reader is the thread's until read_ahead_finish. NULL if there is no second core. */
struct read_ahead *read_ahead_start(struct block_reader *reader);

/* Passes on the next block. Returns false if there is none after it, and sets `ending` as
 * blocks_next does. */
bool read_ahead_next(struct read_ahead *ahead, struct catalog *catalog, event_sink sink,
                     void *context, struct ending *ending);

/* Once read_ahead_next has returned false. */
void read_ahead_finish(struct read_ahead *ahead);
