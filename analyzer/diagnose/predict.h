/* Chooses a remedy for each of a device's findings, and replays the run with it. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* For the period [from, to) that the device's evidence is of. */
void predict_device(struct device_report *device, const struct analysis *analysis,
                    const struct ledger *ledger, int64_t from, int64_t to);
