/* What gpuwhy made of a workload. */
#pragma once

#include "job/job.h"

struct observation {
    enum device_tracing tracing;
    int tracing_error;
    bool is_complete;
    uint64_t events;
    uint64_t lost_events;
    uint64_t hooked_launches;
    uint64_t hooked_sleeps;
    /* All zeroes unless CUPTI measured it: an estimate is not what is being tested. */
    struct period_summary device;
};

struct observation observe(const struct job *job);

static inline bool was_measured(const struct observation *observation) {
    return observation->tracing == TRACING_ON || observation->tracing == TRACING_FINISHED;
}
