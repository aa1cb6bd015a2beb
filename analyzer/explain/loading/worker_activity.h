/* What the loaders were doing while the GPU waited for them. */
#pragma once

#include "explain/measure/period_totals.h"
#include "results/device.h"

void gather_worker_activity(struct device_report *device, const struct classified *classified);
