#ifndef GPUWHY_STACKS_DEFINE_H
#define GPUWHY_STACKS_DEFINE_H

#include "thread.h"

/* Writes the first `depth` of recorder->frames as a stack. Returns its key, or 0 with a full ring.
 */
static inline uint64_t stack_define(struct recorder *recorder, uint64_t key, size_t depth,
                                    bool native) {
    size_t bytes = depth * sizeof(struct stack_entry);
    struct record_stack *record =
        ring_reserve(&recorder->writer, RECORD_STACK, sizeof *record + bytes);
    if (!record)
        return 0;
    record->depth = (uint16_t)depth;
    record->native = native;
    record->key = key;
    memcpy(record + 1, recorder->frames, bytes);
    ring_commit(&recorder->writer);
    key_cache_add(&recorder->defined, key);
    return key;
}

#endif
