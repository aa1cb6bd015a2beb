#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Small enough that two of them can be added. */
#define DECIMAL_MAX ((1LL << 62) - 1)

/* Reads a number such as -1.5e3, times ten to the power of `shift`, exactly: a double would lose
 * the nanoseconds of a time since 1970. Rounds half to even. Fails beyond DECIMAL_MAX. */
bool decimal_parse(const char *text, size_t length, int shift, int64_t *value);
