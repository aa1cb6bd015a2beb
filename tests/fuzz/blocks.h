/* The form in which a fuzzer sees a recording: the contents of its blocks, with a mark between. */
#ifndef GPUWHY_TESTS_BLOCKS_H
#define GPUWHY_TESTS_BLOCKS_H

#include "store/entries.h"

/* Adds the header, the compression and the checksums. */
byte_list blocks_pack(const uint8_t *contents, size_t size);

/* Of a sound file. */
byte_list blocks_unpack(const uint8_t *file, size_t size);

#endif
