/* The built-in jobs. Each runs in a process of its own, and knows without CUPTI what it did. */
#pragma once

#include "probe/test_kernel.h"
#include "results/report.h"

#define WORKLOAD_COMMAND "selftest-workload"

/* In the order in which they run. */
enum workload {
    WORKLOAD_LAUNCHES_BARE,
    WORKLOAD_LAUNCHES,
    WORKLOAD_SLEEPING,
    WORKLOAD_BUSY,
    WORKLOAD_LOGGING,
    WORKLOAD_LOADING,
    WORKLOAD_LAUNCHES_BARE_AGAIN,
    WORKLOAD_ABRUPT_EXIT,
    WORKLOAD_COUNT,
};

struct workload_plan {
    const char *name;
    bool is_recorded;
    bool is_timed;    /* it knows its busy and idle time, rather than the cost of a launch */
    enum cause cause; /* of the pauses between its kernels; unknown if it has none */
};

extern const struct workload_plan WORKLOADS[WORKLOAD_COUNT];

/* A loaded machine widens a range, but never moves the truth out of it. */
struct range {
    int64_t least;
    int64_t most;
};

struct truth {
    char problem[256]; /* empty if the workload ran to its end */
    struct test_gpu gpu;
    uint64_t kernels;
    uint64_t pauses;
    int64_t busy_ns;
    struct range idle_ns;
    struct range paused_ns; /* the least leaves out any wait for a core */
    int64_t launch_ns;
};

/* Works in `folder`, and leaves a struct truth in this file there. Does not return. */
#define TRUTH_FILE "truth"
_Noreturn void workload_run(enum workload workload, const char *folder);
