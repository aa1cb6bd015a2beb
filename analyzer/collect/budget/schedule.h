/* When the devices are traced. All of a collector's processes share one schedule. */
#pragma once

#include "collect/settings.h"

#include <stdbool.h>

/* All zeroes is a window that has not begun. */
struct window_cost {
    int64_t length;
    int64_t costly_ns; /* the part of that in which tracing was over the budget */
    double ns;         /* by which it held the job up */
    bool trains;       /* in this window */
    /* In all windows so far. */
    uint64_t optimizer_steps;
    uint64_t backward_passes;
};

struct schedule {
    struct tracing_limit limit;
    uint32_t window; /* counted from 0 */
    bool is_shut;
    bool is_early;
    bool is_last;
    int64_t began;
    int64_t opens_at;
    double reserve_used; /* by early windows, as of `reserve_at` */
    int64_t reserve_at;
};

/* These times are by the wall clock, so that hosts open their windows together. */
struct schedule schedule_begin(struct tracing_limit limit, int64_t now);
void schedule_follow_clock(struct schedule *schedule, int64_t now);

/* Shuts the window if a process has paid enough for it. */
void schedule_weigh(struct schedule *schedule, const struct window_cost *cost, int64_t now);

enum change { CHANGE_NONE, CHANGE_OF_PACE, CHANGE_OF_CODE };

void schedule_open_early(struct schedule *schedule, enum change change, int64_t now);
