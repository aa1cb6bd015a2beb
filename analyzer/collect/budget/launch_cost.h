/* What tracing adds to a launch: from the job's own launches on either side of a window's end, or
 * failing that from a probe. */
#pragma once

#include "probe/launch_probe.h"

#include <stdbool.h>
#include <stdint.h>

#define COST_SAMPLES 128U

struct launch_timings {
    int64_t ns[COST_SAMPLES]; /* the latest */
    size_t count;
};

struct launch_comparison {
    struct launch_timings traced;
    struct launch_timings untraced;
    VEC(int64_t) estimates;
};

void launch_cost_add_traced(struct launch_comparison *comparison, int64_t ns);

/* Returns a new estimate if this completes one, else -1. */
int64_t launch_cost_add_untraced(struct launch_comparison *comparison, int64_t ns);

/* Times empty kernels with and without CUPTI, in a process of its own, on a GPU that the job
 * has finished with. -1 on failure. */
int64_t launch_cost_probe(const struct launch_probe *probe);
