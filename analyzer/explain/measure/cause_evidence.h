/* What lies behind each cause: its lines, its calls, and what other threads did meanwhile. */
#pragma once

#include "explain/measure/period_totals.h"
#include "results/device.h"

/* Fills in the device's evidence, its workers' activity and its blocking line. */
void gather_cause_evidence(struct device_report *device, const struct classified *classified);
