/* Walks through a recording's blocks, from one file to the next. */
#pragma once

#include "model/ending.h"
#include "read/recording/parts.h"
#include "store/entries.h"
#include "store/file_format.h"

struct block_reader {
    const struct file_header *header;
    const part_list *parts;
    const struct part *part;
    int64_t offset;  /* in that */
    int64_t earlier; /* the bytes in the parts before it */
    struct ending ending;
    byte_list stored;
    byte_list raw; /* the last block; empty if it could not be read */
};

/* Returns whether there may be a block. */
bool blocks_start(struct block_reader *reader, const struct file_header *header,
                  const part_list *parts);

/* Passes on the next block, and returns whether there may be another. `ending` says how far the
 * recording is sound, and after the last block why it ends. */
bool blocks_next(struct block_reader *reader, struct catalog *catalog, event_sink sink,
                 void *context, struct ending *ending);

/* These two need only the reader's `part` and `offset`. ENDING_WHOLE means that a block is now in
 * `raw`. */
enum ending_kind blocks_load(struct block_reader *reader);

/* Moves past the next block if it holds events, which a writer keeps apart from definitions, and is
 * not the last of its part. It unpacks only the start. */
bool blocks_skip_events(struct block_reader *reader);

void blocks_free(struct block_reader *reader);
