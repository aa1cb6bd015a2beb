/* Which causes of idle time are worth a finding, and whose they are. */
#pragma once

#include "results/report.h"

/* Once the ranks have been compared and the verdict decided. */
void bottlenecks_find(struct report *report);

/* The rank to fix, or -1. One that waits for others is not it. */
int32_t report_rank_to_fix(const struct report *report, const struct bottleneck *finding);
