/* A bar that appears once a task has lasted a second, and is wiped when it ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct progress {
    FILE *terminal; /* NULL for no bar */
    int64_t next_drawing;
    bool is_drawn;
    /* The stretch of the whole, from 0 to 1, that the part in hand takes up. */
    double part_start;
    double part_size;
};

/* There is a bar only if `out` is a terminal. */
struct progress progress_start(FILE *out);

void progress_set_part(struct progress *progress, size_t index, size_t count);

/* Says how much of the part in hand is done. `progress` may be NULL. */
void progress_update(struct progress *progress, double done, double total);

void progress_wipe(struct progress *progress);
