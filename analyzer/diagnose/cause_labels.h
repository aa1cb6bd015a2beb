/* How a cause is named in a row of the average step, whether or not it has a finding. */
#pragma once

#include "results/device.h"

const char *cause_label(const struct device_report *device, enum cause cause);

/* The line, or else the label, that holds much of a cause's time; empty if none does. */
struct site cause_site(const struct device_report *device, enum cause cause);
