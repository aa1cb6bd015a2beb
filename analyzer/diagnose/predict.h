/* Chooses the diagnosis of each cause of a device's idle time, and replays the run with its fix. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* For the period [from, to) that the device's evidence is of. */
void predict_device(struct device_report *device, const struct analysis *analysis,
                    const struct ledger *ledger, int64_t from, int64_t to);
