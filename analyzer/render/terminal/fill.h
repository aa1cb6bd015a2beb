/* The three figures and the top kernels, as a table. */
#pragma once

#include "results/device.h"

#include <stdio.h>

void fill_print(const struct device_report *device, FILE *out);
