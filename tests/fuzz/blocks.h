/* The form in which a fuzzer sees a recording: the contents of its blocks, with a mark between. */
#ifndef GPUWHY_TESTS_BLOCKS_H
#define GPUWHY_TESTS_BLOCKS_H

#include "store/entries.h"

struct two_parts {
    byte_list first;
    byte_list second; /* only a header, unless the contents have the mark that begins it */
};

/* Adds the headers, the compression and the checksums. */
struct two_parts blocks_pack(const uint8_t *contents, size_t size);

/* Of a sound file, which it divides into two parts near the middle. */
byte_list blocks_unpack(const uint8_t *file, size_t size);

#endif
