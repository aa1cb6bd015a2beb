/* What nn.DataParallel does to a GPU's time. */
#pragma once

#include "results/device.h"

/* Whether a cause's idle time would go with it. */
bool data_parallel_explains(const struct device_report *device, enum cause cause);

/* The user's line that calls it, where that is known. */
struct site data_parallel_site(const struct device_report *device);

/* The part of the gaps between launches that goes on copying the model, and on splitting and
 * joining batches. */
double data_parallel_overhead(const struct device_report *device);
