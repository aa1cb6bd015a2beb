/* Decides whether a job that gave a GPU no work could have, and what kept it from one. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/report.h"

/* For each analysis, after its capture has been assessed. */
void unused_assess(struct report *report, const struct analysis *analysis, bool input_is_whole);
