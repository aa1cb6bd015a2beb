/* One fault makes one finding, and the finding that buys most comes first. */
#pragma once

#include "results/report.h"

void bottlenecks_rank(struct report *report);
