#include "compare/statistics.h"

#include "explain/steps/step_period.h"
#include "util/memory.h"

#include <math.h>

#define BATCHES_MAX 10U
#define ASSUMED_FREEDOM 4
#define FREEDOM_MAX 1e6

/* The variance of a mean, as a share of its square. */
struct spread {
    double variance;
    double freedom;
};

static double square(double value) {
    return value * value;
}

static double mean_of(const int64_t *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)values[i];
    return sum / (double)count;
}

/* Neighbouring steps are alike, and pauses recur, so single steps are not independent. The means of
 * a few long batches nearly are. */
static struct spread batch_spread(struct series_sample sample) {
    size_t batches = MIN(MAX((size_t)cbrt((double)sample.count), INTERVAL_STEPS_MIN), BATCHES_MAX);
    double mean = mean_of(sample.values, sample.count);
    double squares = 0;
    for (size_t i = 0; i < batches; i++) {
        size_t first = i * sample.count / batches;
        size_t size = (i + 1) * sample.count / batches - first;
        squares += (double)size * square(mean_of(sample.values + first, size) - mean);
    }
    double variance = squares / (double)(batches - 1) / (double)sample.count;
    /* Of a very long run only the start is kept, and the rest may have drifted from it. */
    variance += square(mean - sample.mean);
    return (struct spread){variance / square(sample.mean), (double)(batches - 1)};
}

/* So few steps say little of their own spread, so a usual one counts as several more. */
static struct spread assumed_spread(struct series_sample sample) {
    double squares = ASSUMED_FREEDOM * square(sample.usual_step_spread);
    for (size_t i = 0; i < sample.count; i++)
        squares += square((double)sample.values[i] / sample.mean - 1);
    double count = (double)MAX(sample.count, 1);
    double freedom = ASSUMED_FREEDOM + count - 1;
    return (struct spread){squares / freedom / count, freedom};
}

static struct spread spread_of(struct series_sample sample) {
    return sample.count < INTERVAL_STEPS_MIN ? assumed_spread(sample) : batch_spread(sample);
}

double statistics_jitter(const int64_t *values, size_t count) {
    if (!count)
        return 0;
    int64_t median = period_median(values, count);
    AUTO_FREE int64_t *distances = allocate(count * sizeof *distances);
    for (size_t i = 0; i < count; i++)
        distances[i] = llabs(values[i] - median);
    double jitter = (double)period_median(distances, count) / (double)MAX(median, 1);
    return jitter;
}

/* The Cornish-Fisher expansion, which also takes the fractional degrees of Welch's formula. */
double statistics_t(double freedom) {
    static const double TERMS[] = {1.959964, 2.372271, 2.822499, 2.555850, 1.589534};
    double t = 0;
    for (size_t i = COUNT_OF(TERMS); i--;)
        t = t / freedom + TERMS[i];
    return t;
}

/* Welch's interval on the logarithm of the ratio, so that swapping the two inverts it exactly. */
struct interval statistics_ratio_interval(struct series_sample above, struct series_sample below) {
    struct spread a = spread_of(above);
    struct spread b = spread_of(below);
    double variance = a.variance + b.variance + square(above.run_spread) + square(below.run_spread);
    double factor = 1;
    if (variance > 0) {
        double freedom = 1 / (square(a.variance / variance) / a.freedom +
                              square(b.variance / variance) / b.freedom + 1 / FREEDOM_MAX);
        factor = exp(statistics_t(freedom) * sqrt(variance));
    }
    double ratio = above.mean / below.mean;
    return (struct interval){ratio / factor, ratio * factor};
}
