/* The workers of one loader, however often they are replaced. */
#pragma once

#include "explain/code/thread_groups.h"
#include "results/loader.h"

struct crew {
    uint16_t groups[WAITED_GROUPS_MAX]; /* padded with zeroes; all if there are no workers */
    int64_t waited_ns;                  /* by the GPU */
    uint32_t size;                      /* how many run side by side */
    double present_ns;                  /* in which there are any */
    bool is_replaced;                   /* rather than started once */
    struct group_usage spent;
};

/* Those that the GPU waited for longest between two times, or else the busiest. `trainer` is the
 * training thread's group. */
struct crew crew_find(const struct thread_groups *groups, const struct worker_activity *activity,
                      uint16_t trainer, int64_t from, int64_t to);

bool crew_has(const struct crew *crew, uint16_t group);
