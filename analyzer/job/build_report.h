/* From a finished analysis to the devices of a report, or to a history. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/report.h"

/* After finishing, once: adds the devices and the notes on capture to a report. */
void analysis_report(struct analysis *analysis, bool input_is_whole, struct report *report);
/* After closing and finishing: the history of all up to there, to be freed by the caller. */
struct history analysis_history(struct analysis *analysis);

/* After reporting, with `report` concluded on this analysis alone: the history of the whole run,
 * with its latest collectives, to be freed by the caller. */
struct history analysis_summary(const struct analysis *analysis, const struct report *report);
