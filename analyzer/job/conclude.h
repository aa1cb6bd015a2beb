/* What can be decided only once every input is in the report. */
#pragma once

#include "results/report.h"

/* Orders the devices, compares the ranks, and decides the verdict and the bottlenecks. */
void report_conclude(struct report *report);
