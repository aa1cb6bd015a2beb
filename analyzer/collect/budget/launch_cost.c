#include "collect/budget/launch_cost.h"

#include "explain/steps/step_period.h"
#include "probe/isolated_check.h"
#include "util/text.h"
#include "util/time.h"

#define TRACED_SAMPLES_MIN 16U
#define ESTIMATES_MAX 9U
#define PROBE_PATIENCE (4 * SECOND)

static void add_timing(struct launch_timings *timings, int64_t ns) {
    timings->ns[timings->count++ % COST_SAMPLES] = ns;
}

static int64_t median_of(const struct launch_timings *timings) {
    return period_median(timings->ns, MIN(timings->count, COST_SAMPLES));
}

void launch_cost_add_traced(struct launch_comparison *comparison, int64_t ns) {
    add_timing(&comparison->traced, ns);
    comparison->untraced.count = 0;
}

/* Only launches that are close in time are compared, since a machine's speed drifts. */
int64_t launch_cost_add_untraced(struct launch_comparison *comparison, int64_t ns) {
    if (comparison->traced.count < TRACED_SAMPLES_MIN ||
        comparison->estimates.count == ESTIMATES_MAX)
        return -1;
    add_timing(&comparison->untraced, ns);
    if (comparison->untraced.count < MIN(comparison->traced.count, COST_SAMPLES))
        return -1;
    VEC_PUSH(&comparison->estimates,
             median_of(&comparison->traced) - median_of(&comparison->untraced));
    comparison->traced.count = 0;
    return MAX(period_median(comparison->estimates.items, comparison->estimates.count), 0);
}

int64_t launch_cost_probe(const struct launch_probe *probe) {
    struct fact_list facts = {0};
    isolate(launch_probe_run, probe, now_ns() + PROBE_PATIENCE, &facts);
    const char *cost = listed_value(fact_list_text(&facts), LAUNCH_PROBE_FACT);
    int64_t ns = cost ? MAX(strtoll(cost, NULL, 10), 0) : -1;
    fact_list_free(&facts);
    return ns;
}
