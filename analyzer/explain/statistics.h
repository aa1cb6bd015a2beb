/* How far a mean step time, and a ratio of two, can be trusted. */
#ifndef GPUWHY_EXPLAIN_STATISTICS_H
#define GPUWHY_EXPLAIN_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INTERVAL_STEPS_MIN 5U

struct series_sample {
    double mean;           /* of the whole series */
    const int64_t *values; /* its first, in order */
    size_t count;
};

struct interval {
    double low;
    double high;
};

/* The 95% confidence interval of one mean over another. Fails if either has too few values. */
bool statistics_ratio_interval(struct series_sample above, struct series_sample below,
                               struct interval *interval);

/* The 97.5th percentile of Student's t, to within 0.1% from 4 degrees of freedom up. */
double statistics_t(double freedom);

#endif
