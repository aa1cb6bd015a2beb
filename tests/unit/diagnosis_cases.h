/* A case is the least evidence that calls for a diagnosis, and words from its fix. */
#pragma once

#include "check.h"
#include "diagnose/diagnosis.h"

/* Ten steps of 100 ms, in each of which the GPU is idle for 60. */
#define IDLE (600 * MILLISECOND)
#define MS ((double)MILLISECOND)

struct idle_case {
    const char *id;
    const char *in_fix;
    enum cause cause;
    uint32_t workers;
    struct cause_evidence idle;
    struct loader loader;
    struct period_summary steady;
    struct exchange exchange;
    const char *environment;
    const struct sign *stack; /* of all the cause's time, as for `time_on_stack` */
    uint32_t facts;           /* of that stack */
    bool is_dropped;
    void (*prepare)(struct device_report *device); /* for any other evidence */
};

struct device_report *add_device(struct report *report, struct period_summary steady);

/* Time on one stack, given by SIGNS with the outermost frame first. A frame with no file is a
 * trace's operator. The last frame outside site-packages is the site, and the next its callee.
 * This also gives the device its catalog and drivers, and lasts until `expect_only`. */
struct stack_times time_on_stack(struct device_report *device, const struct sign *frames,
                                 int64_t ns);

/* Frees the report. */
void expect_only(struct report *report, const char *id, const char *in_fix);

void expect_on_idle_time(const struct idle_case *each);
