/* A device's idle time as a tree of stacks, with a cause at the end of each. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

struct flame_node {
    int64_t ns;
    uint32_t parent;
    uint32_t frame;   /* 0 for the root, and for a cause */
    enum cause cause; /* the largest */
    bool is_users;
};

/* The root is first, and each node comes after its parent. */
typedef VEC(struct flame_node) flame;

/* Of the steady state, or without steps the whole window; past the disk cap, of the kept events.
 * Of each run of library frames, only the first and the last are kept. */
flame flame_build(const struct analysis *concluded, const struct device_report *device,
                  size_t nodes_max);
