/* How far a mean step time, and a ratio of two, can be trusted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define INTERVAL_STEPS_MIN 5U

struct series_sample {
    double mean;           /* of the whole series */
    const int64_t *values; /* its first, in order */
    size_t count;
    /* What the values cannot show, as standard deviations over the mean. */
    double usual_step_spread; /* stands in where they are few */
    double run_spread;        /* of the means of equal runs */
};

struct interval {
    double low;
    double high;
};

/* The 95% confidence interval of one mean over another. */
struct interval statistics_ratio_interval(struct series_sample above, struct series_sample below);

/* The median distance of the values from their median, over that. 0 with none. */
double statistics_jitter(const int64_t *values, size_t count);

/* The 97.5th percentile of Student's t, to within 0.1% from 4 degrees of freedom up. */
double statistics_t(double freedom);
