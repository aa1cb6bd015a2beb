/* What is at a path that is about to be written. No command replaces a file but its own output. */
#pragma once

#include <stdbool.h>

enum occupant {
    OCCUPANT_NONE,
    OCCUPANT_OURS,
    OCCUPANT_EMPTY,
    OCCUPANT_STREAM, /* no regular file: opening it destroys nothing, but renaming would */
    OCCUPANT_OTHER,
};

/* A file is ours if it starts with `our_start`, gzipped or not. */
enum occupant output_occupant(const char *path, const char *our_start);

/* For a path that `option` gave, where "-" is standard output. If not, says why. */
bool output_may_be_written(const char *option, const char *path, const char *our_start,
                           const char *kind);
