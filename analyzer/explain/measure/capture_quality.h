/* What a recording leaves in doubt. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/report.h"

/* Adds to a report how well a recording's processes were captured. Returns whether CUPTI ran for
 * as long as each of them used CUDA. */
bool capture_assess(struct report *report, const struct analysis *analysis, bool input_is_whole);

/* Says so if the windows in which a device was traced cut off much of its idle time. */
void capture_assess_windows(struct report *report, const struct device_report *device);

/* With less GPU activity than this there is nothing to judge, whatever the input. */
#define WINDOW_MIN MILLISECOND

/* Whether a recording shows too little of a device for its repeats to be steps. `steady` may be
 * NULL. */
enum doubt capture_doubt_training(const struct analysis *analysis, const struct ledger *ledger,
                                  const struct steady_state *steady);

/* Notes how much was scaled, and what tracing cost. `steady` may be NULL. */
void capture_assess_cost(struct report *report, const struct device_report *device,
                         const struct analysis *analysis, const struct steady_state *steady);

/* Adds up the time after `from` in which the job may have used a device unseen. */
void capture_count_missed(struct device_report *device, const struct analysis *analysis,
                          const struct ledger *ledger, int64_t from);

/* Decides how far a device's estimated figures can be trusted. */
void capture_assess_estimate(struct device_report *device, const struct analysis *analysis,
                             const struct ledger *ledger);
