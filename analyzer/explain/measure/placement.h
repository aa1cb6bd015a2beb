/* Which card each device is, and how the job is spread over the cards that it can see. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/report.h"

/* For each analysis, once its devices are in the report; then once, after they are sorted. */
void placement_assess(struct report *report, const struct analysis *analysis, size_t first_device);
void placement_conclude(struct report *report);
