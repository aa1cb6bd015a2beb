/* How much more can be written to a disk. */
#pragma once

#include <stdint.h>

/* The bytes that its owner may still write on the disk that `file` is open on, within any quota. */
int64_t free_space(int file);
