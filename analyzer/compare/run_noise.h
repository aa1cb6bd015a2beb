/* How far equal runs differ, and what other programs did to one. */
#pragma once

#include "compare/statistics.h"
#include "results/report.h"

/* What other programs took. */
struct outside_load {
    bool knows_cores;
    double cores;
    double core_share; /* of the job's */
    double card_share; /* of the time */
    double core_wait;  /* the shares of a step that the job lost to them */
    double card_wait;
};

struct outside_load noise_outside_load(const struct device_report *device,
                                       const struct period_summary *period);

/* The 95% interval of the first run's time over the second's, for a step or else in all. It takes
 * in what the ratio would have been without other programs. */
struct interval noise_interval(const struct device_report *const devices[2],
                               const struct period_summary *const periods[2], bool is_per_step);
