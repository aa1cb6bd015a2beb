/* What the time before the first steady step went on. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/device.h"

/* For the process's main thread, over [from, to). */
void startup_measure(struct device_report *device, const struct analysis *analysis,
                     uint32_t process, int64_t from, int64_t to);
