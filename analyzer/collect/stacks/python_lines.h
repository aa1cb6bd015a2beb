#pragma once

#include <stddef.h>
#include <stdint.h>

/* The line of the instruction `offset` bytes into a code object, from CPython 3.`minor`'s line
 * table. An instruction with no line of its own gets that of the one before. 0 if unknown. */
uint32_t python_line(uint32_t minor, const uint8_t *table, size_t bytes, int32_t first_line,
                     uint64_t offset);
