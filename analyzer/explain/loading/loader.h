/* Who loads a device's data, and how their time is spent, from the scheduler's counts. */
#pragma once

#include "explain/code/thread_groups.h"
#include "results/device.h"

/* Fills in the device's `loader` and `workers`. `trainer` is the training thread's group. */
void loader_measure(struct device_report *device, const struct thread_groups *groups,
                    uint16_t trainer, int64_t from, int64_t to);

/* The shortest step that the workers could feed as they are. */
double loader_floor(const struct device_report *device);

/* The part of the training thread's CPU time spent waiting for a core, if that is large. */
double loader_crowding(const struct thread_groups *groups, uint16_t trainer, int64_t from,
                       int64_t to);
