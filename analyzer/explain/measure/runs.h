/* Processes that follow each other in one recording, as in a sweep or a retry, are separate runs.
 * A report is about one of them. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/report.h"

/* Fills in each device's run, counted from 0, and returns how many there are. */
size_t runs_find(const struct analysis *analysis, uint32_t *run_of_device);

/* Takes a report of devices and notes on each run, and moves one of them into `report`: the one
 * that was asked for, or else the last of those that are not minor. Frees the others. */
void runs_choose(const struct analysis *analysis, struct report *runs, size_t count,
                 struct report *report);
