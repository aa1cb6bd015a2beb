/* The two sides are in files of their own, because the library's and the analyzer's helpers share
 * names. */
#ifndef GPUWHY_TESTS_RING_STRESS_H
#define GPUWHY_TESTS_RING_STRESS_H

#include "format.h"

#include <stdbool.h>
#include <stddef.h>

struct channel {
    struct ring ring;
    uint8_t *data;
    uint64_t capacity;
    /* The writer's. A patient one tries again when the ring is full, and the others drop. */
    bool is_patient;
    uint64_t offered;
    uint64_t dropped;
    /* The reader's. */
    uint64_t next_number;
    uint64_t received;
};

/* From empty to nearly half the ring, so that records wrap at every offset. */
static inline size_t length_of(const struct channel *channel, uint64_t number) {
    uint64_t mixed = number * 0x9e3779b97f4a7c15ULL >> 40;
    return mixed % (number % 16 ? 48 : channel->capacity / 2 - sizeof(struct record_text));
}

static inline char letter_of(uint64_t number, size_t position) {
    return (char)('a' + (number + position) % 26);
}

/* Offers this many more numbered texts, with the library's own writer. */
void offer_records(struct channel *channel, uint64_t count);

#endif
