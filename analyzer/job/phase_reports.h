/* A report on each phase of a device's loop, with steps, evidence and predictions of its own. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* Once the device's own report is complete. It gets none if training is all that takes time. */
void phase_reports_add(struct device_report *device, struct analysis *analysis,
                       const struct ledger *ledger, const struct steady_state *steady);
