/* The columns that UTF-8 text takes on a terminal, whatever locales are installed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* 2 for East Asian characters and emoji, 0 for combining marks and controls, and otherwise 1. */
size_t character_width(uint32_t character);

size_t width_of(const char *text, size_t bytes);

/* The length in bytes of the longest start of `text` that fits in `width` columns. */
size_t bytes_within(const char *text, size_t width);

/* The spaces that would bring `text` to `width` columns, for printf's "%*s". */
int padding_for(const char *text, size_t width);
