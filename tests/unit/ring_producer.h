/* The library's side of a ring, in a file of its own because the two halves' helpers share names.
 */
#ifndef GPUWHY_TESTS_RING_PRODUCER_H
#define GPUWHY_TESTS_RING_PRODUCER_H

#include "format.h"

#include <stdbool.h>

bool produce_text(struct ring *ring, void *data, uint64_t capacity, uint64_t key, const char *text);

#endif
