/* The entries inside a block. One description of each serves both for writing and for reading. */
#ifndef GPUWHY_STORE_ENTRIES_H
#define GPUWHY_STORE_ENTRIES_H

#include "model/catalog.h"
#include "model/events.h"

enum entry_tag {
    ENTRY_STRING = 1,
    ENTRY_FRAME = 2,
    ENTRY_STACK = 3,
    ENTRY_TARGET = 4,
    ENTRY_PROCESS = 5,
    ENTRY_THREAD = 6,
    ENTRY_DEVICE = 7,
    ENTRY_STREAM = 8,
    ENTRY_MOUNT = 9,
    ENTRY_SOFTWARE = 10,
    ENTRY_CALL = 16,
    ENTRY_WORK = 17,
    ENTRY_SAMPLE = 18,
    ENTRY_HOLE = 19,
    ENTRY_WATERMARK = 20,
    ENTRY_USAGE = 21,
    ENTRY_CAPACITY = 22,
    ENTRY_END = 31,
};

typedef VEC(uint8_t) byte_list;

/* Times and correlation ids are stored as differences, starting from zero in each block. */
struct coder {
    struct catalog *catalog;
    byte_list *output; /* NULL when reading */
    const uint8_t *input;
    const uint8_t *input_end;
    int64_t time;
    int64_t correlation;
    bool malformed;
};

/* Writes entry `id` of the catalog's table that `tag` names. */
void entries_write_definition(struct coder *coder, enum entry_tag tag, uint32_t id);
void entries_write_event(struct coder *coder, const struct event *event);
void entries_write_end(struct coder *coder);

enum block_outcome { BLOCK_READ, BLOCK_WAS_LAST, BLOCK_MALFORMED };

/* Adds a block's definitions to the catalog and passes on its events, every number in them checked.
 */
enum block_outcome entries_read(struct catalog *catalog, const uint8_t *block, size_t bytes,
                                event_sink sink, void *context);

#endif
