/* What an imported trace leaves in doubt. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/report.h"

/* For an imported trace: decides how far a device's figures can be trusted, and then adds what the
 * trace as a whole cannot show. */
void capture_assess_device(struct report *report, struct device_report *device,
                           const struct analysis *analysis, const struct ledger *ledger);

void capture_assess_trace(struct report *report, const struct analysis *analysis,
                          bool input_is_whole);
