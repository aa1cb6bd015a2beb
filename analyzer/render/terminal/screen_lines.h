/* Lines that are made first, and then fitted to a terminal. */
#pragma once

#include "text/style.h"
#include "text/units.h"

struct screen_line {
    char *text; /* with no control characters */
    enum tone tone;
};

typedef VEC(struct screen_line) screenful;

__attribute__((format(printf, 3, 4))) void screenful_add(screenful *lines, enum tone tone,
                                                         const char *format, ...);

/* Padded with spaces to a number of columns; on the left if that is negative. */
struct label padded_label(const char *text, int columns);

/* Prints one line, cut to `columns`, without its end. */
void screen_line_print(const struct screen_line *line, size_t columns, FILE *out);

void screenful_print(const screenful *lines, FILE *out);

void screenful_free(screenful *lines);
