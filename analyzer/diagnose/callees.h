/* The library functions in which a line spends its time. */
#pragma once

#include "results/stack_times.h"
#include "text/units.h"

#define CALLEES_MAX 4

struct callee {
    char package[48];
    char function[128]; /* with its class, where the source shows that */
    int64_t ns;
};

/* The largest first, padded with zeroes. */
struct callees {
    struct callee items[CALLEES_MAX];
};

/* Of one site, or with 0 of all. */
struct callees callees_of(const struct stack_times *times, uint32_t site);

/* All zeroes for frame 0. */
struct callee callee_of_frame(const struct catalog *catalog, uint32_t id);

/* "Trainer._save_checkpoint (transformers)". */
struct label callee_label(const struct callee *callee);
