/* The reading side of a ring, and checks on what comes out of it. */
#pragma once

#include "store/writer.h"

/* `record` is a private copy, followed by enough zeroes to be read as any fixed-size record, and to
 * end any text in it. */
typedef void (*record_handler)(void *context, const struct record_header *record, size_t bytes);

/* Handles every published record. False if the ring was corrupt, and the rest had to be skipped. */
bool ring_drain(struct ring *ring, const uint8_t *data, uint64_t capacity, record_handler handle,
                void *context);

/* The text of a record_text. */
const char *record_text_of(const struct record_header *record, size_t bytes);

static inline bool is_plausible_span(uint64_t start, uint64_t end) {
    return start > 0 && start <= end && end < (uint64_t)END_OF_TIME / 4;
}

uint32_t add_bounded_string(struct writer *writer, const char *text, size_t limit);
