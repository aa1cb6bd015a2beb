/* What lies behind each cause: its lines, its calls, and what other threads did meanwhile. */
#pragma once

#include "explain/measure/period_totals.h"
#include "results/device.h"

/* Fills in the device's evidence, upstream and innocent. */
void summary_gather_evidence(struct device_report *device, const struct classified *classified);
