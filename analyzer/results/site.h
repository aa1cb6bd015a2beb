/* A place in the job's code. */
#pragma once

#include "model/catalog.h"

/* `file` is NULL when the site is unknown, and names the program when it has no line numbers.
 * In an imported trace, a label stands in: it has only a `kind`, and its name as `function`. */
struct site {
    const char *file;
    const char *function;
    uint32_t line;
    enum frame_kind kind;
};

/* All zeroes for frame 0. */
struct site site_of_frame(const struct catalog *catalog, uint32_t frame);
