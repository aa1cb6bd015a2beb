#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Reads the start of the file with the formatted path as a string. False if there is none. */
__attribute__((format(printf, 3, 4))) bool read_small_file(char *text, size_t size,
                                                           const char *format, ...);
