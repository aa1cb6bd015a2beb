/* Reads the source of the lines behind each cause, to tell what a fix may do with them. */
#pragma once

#include "explain/measure/period_totals.h"
#include "results/device.h"

/* Adds to the evidence that has been gathered. A file that has changed since the run is not read.
 */
void gather_code_facts(struct device_report *device, const struct classified *classified);
