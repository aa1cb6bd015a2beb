/* How much of the chip the kernels could fill. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* Once for each device, after all its work. It closes that device's books. */
void fill_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to);
