#ifndef GPUWHY_TESTS_EXCERPT_H
#define GPUWHY_TESTS_EXCERPT_H

#include "store/entries.h"

/* A recording of a few kilobytes, in several blocks: some of the events of a few steps from the
 * middle of the one at `path`, and the definitions that they use. */
byte_list excerpt_of(char *path);

byte_list read_whole_file(const char *path);

#endif
