/* A running estimate of how much tracing holds a process up. A launch that finds the GPU waiting
 * costs it all that tracing adds. One that queues costs it only if the host has no time to spare.
 */
#pragma once

#include "model/events.h"

#define RECENT_LAUNCHES 4096U

/* The half of a launch that came first: the end of its call, or the start of its work. */
struct launch_half {
    uint32_t correlation;
    bool is_work;
    int64_t time;
};

struct delay_meter {
    uint64_t launches;
    uint64_t prompt_launches;
    int64_t blocked_ns;
    int64_t work_ns;
    struct launch_half *halves; /* by correlation id */
};

/* For CUPTI's records. */
void delay_meter_add_call(struct delay_meter *meter, const struct call *call);
void delay_meter_add_work(struct delay_meter *meter, const struct work *work);

/* The delay since the last reading, in which the process had `device_ns` of its devices' time. */
double delay_meter_read(struct delay_meter *meter, int64_t launch_cost, int64_t device_ns);

void delay_meter_free(struct delay_meter *meter);
