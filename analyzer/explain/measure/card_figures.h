/* What NVML saw of a device's card. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

void card_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to);
