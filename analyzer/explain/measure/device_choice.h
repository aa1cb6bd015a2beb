/* What went wrong in one process's choice of cards. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* For the devices of one analysis. */
void device_choices_examine(struct device_report *devices, size_t count,
                            const struct analysis *analysis, const gpu_list *gpus);
