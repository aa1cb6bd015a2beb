/* What the time of whoever loads goes to, be they workers or the training thread. */
#pragma once

#include "diagnose/diagnosis.h"

/* Of the time in which the GPU waited for them. */
const struct stack_times *loading_stacks(const struct device_report *device);
double loading_share(const struct device_report *device, int64_t ns);

struct library_share {
    enum library library;
    double share;
};

/* The known step of loading that is most worth being rid of; zeroes if there is none. */
struct library_share costliest_library(const struct device_report *device);

/* The line of the user's that does most of the work itself, unlike one that asks a library's loader
 * for a batch; zeroes if there is none. */
struct site_time costliest_line(const struct device_report *device);

/* Whether the batches come from PyTorch's DataLoader, whose settings a fix can then name. */
bool has_data_loader(const struct device_report *device);

/* For each step; what is used is what reaches the GPU. */
double bytes_used(const struct device_report *device);
bool reads_more_than_it_uses(const struct device_report *device);
