/* What looks slow but costs nothing, and which settings cannot matter. */
#pragma once

#include "results/device.h"
#include "text/sentences.h"

sentences not_the_problem(const struct device_report *device);
