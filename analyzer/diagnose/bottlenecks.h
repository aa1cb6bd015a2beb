/* Which causes of idle time are worth a finding, and whose they are. */
#pragma once

#include "results/report.h"

/* Once the ranks have been compared and the verdict decided. */
void bottlenecks_find(struct report *report);
