/* The totals of a period of a device's time. */
#pragma once

#include "model/cause.h"
#include "model/phases.h"

#include <stdbool.h>
#include <stdint.h>

#define TOP_SITES 4U

struct amount {
    int64_t ns;
    uint64_t count;
    uint64_t bytes;
};

static inline void amount_add(struct amount *total, struct amount amount) {
    total->ns = (int64_t)((uint64_t)total->ns + (uint64_t)amount.ns);
    total->count += amount.count;
    total->bytes += amount.bytes;
}

struct traffic {
    struct amount all; /* the time is that of the copies themselves */
    int64_t alone_ns;  /* with no kernel beside them */
    uint64_t pageable_bytes;
    uint64_t small_copies;
    bool memory_is_unknown;
};

struct phase_figures {
    int64_t ns;
    int64_t busy_ns;
    uint64_t steps;
    uint64_t passes;
    int64_t own_ns; /* beside `ns` */
};

static inline void phase_figures_add(struct phase_figures *total, struct phase_figures part) {
    total->ns += part.ns;
    total->busy_ns += part.busy_ns;
    total->steps += part.steps;
    total->passes += part.passes;
    total->own_ns += part.own_ns;
}

/* Of the job as it would run unrecorded. */
struct period_summary {
    int64_t window_ns;
    int64_t busy_ns;
    int64_t idle_ns;
    int64_t own_ns;    /* the further idle time that tracing caused */
    int64_t scaled_ns; /* the part of the window that lay between tracing windows, pauses aside */
    int64_t hole_ns;   /* the part of the idle time that missing records may have filled */
    int64_t queued_ns; /* and the part in which work was waiting to start */
    int64_t collective_ns;
    int64_t exchange_ns; /* the busy time in which only collectives ran */
    uint64_t collectives;
    int64_t causes[CAUSE_COUNT];
    struct amount kernels;
    uint64_t graphs;
    struct traffic uploads;
    struct traffic downloads;
    /* Training has the rest of the time, and here only its steps' further micro-batches. */
    struct phase_figures phases[LOOP_PHASES];
};

static inline enum cause largest_cause(const int64_t causes[CAUSE_COUNT]) {
    enum cause largest = CAUSE_UNKNOWN;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes[cause] > causes[largest])
            largest = cause;
    return largest;
}
