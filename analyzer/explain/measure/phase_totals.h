/* Divides a process's wall time among its phases. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* Once the device's figures are those of the whole run. */
void phase_totals_measure(struct device_report *device, const struct analysis *analysis,
                          const struct ledger *ledger, const struct digest *whole_run);
