/* What lies behind each cause: its lines, its calls, and what other threads did meanwhile. */
#pragma once

#include "explain/measure/period_totals.h"
#include "results/device.h"
#include "util/tally.h"

/* Fills in the device's evidence, its workers' activity and its blocking line. */
void gather_cause_evidence(struct device_report *device, const struct classified *classified);

/* Fills in the TOP_SITES largest of a tally by frame, and frees it. */
void list_largest(struct site_time *list, struct tally *tally, int64_t avoidable, int64_t total,
                  const struct catalog *catalog);
