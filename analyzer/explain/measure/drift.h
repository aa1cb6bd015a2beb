#pragma once

#include "results/device.h"

/* Notes in a device's evidence each cause that grows from one quarter of its trend to the next. */
void drift_find(struct device_report *device);
