/* What holds a job's loading back, and how fast its steps would be without that. */
#pragma once

#include "explain/code/thread_groups.h"
#include "results/device.h"

struct loading_case {
    const struct thread_groups *groups;
    uint16_t trainer; /* its group */
    int64_t from;
    int64_t to;
    double steps;       /* between those, seen or not */
                        /* For each step. */
    double host_ns;     /* the training thread's loading, hidden or not */
    double unloaded_ns; /* a step's length with no loading at all; 0 if that is not known */
};

/* Fills in the device's `loader` and `workers`, from the scheduler's counts. */
void loader_measure(struct device_report *device, const struct loading_case *loading);

/* Then decides the detail and the remedy of its loading. Returns the predicted length of a step,
 * or 0. */
double loader_diagnose(struct device_report *device, const struct loading_case *loading);

/* The same prediction, for a loop that has become faster in other ways too. */
double loader_step_after(const struct device_report *device, double unloaded_ns);

/* Whether the job often runs out of its CPU quota while cores are free. */
bool loader_is_throttled(const struct device_report *device);

/* The shortest step that the workers could feed as they are. */
double loader_floor(const struct device_report *device);

/* The part of the training thread's CPU time that was spent waiting for a core, if that is large.
 */
double loader_crowding(const struct thread_groups *groups, uint16_t trainer, int64_t from,
                       int64_t to);
