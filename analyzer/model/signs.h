/* Frames by which code is known. */
#pragma once

#include "model/catalog.h"

struct sign {
    /* A part of the path; traces cut off what comes before the package's name. NULL for the
     * operator or range of a trace. */
    const char *file;
    const char *function; /* NULL for any; of an operator or range, the start of its name */
};

/* Lists end with an entry of zeroes. */
#define SIGNS(...) ((const struct sign[]){__VA_ARGS__, {0}})

bool frame_shows(const struct catalog *catalog, uint32_t frame, const struct sign *signs);
bool stack_shows(const struct catalog *catalog, uint32_t stack, const struct sign *signs);
