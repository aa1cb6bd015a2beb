/* Sums NVML's readings in a bounded number of buckets of time, since the steady state is known only
 * at the end. */
#pragma once

#include "model/events.h"
#include "util/vec.h"

/* The metrics up to METRIC_MEMORY_ACTIVITY are series of the same number. These hold the clock, for
 * the time in which it was held down for each reason. */
enum {
    SERIES_HOT = METRIC_MEMORY_ACTIVITY + 1,
    SERIES_BRAKED,
    SERIES_CAPPED,
    SERIES_SET,
    SERIES_LIMITED,
    SERIES_COUNT
};

struct series {
    double sum; /* of each value times its length */
    double ns;
};

struct card_bucket {
    struct series series[SERIES_COUNT];
    uint32_t contexts; /* the most */
};

struct tenant_totals {
    uint32_t pid;
    uint32_t mebibytes;
    uint32_t working_readings;
    int64_t first_work;
    int64_t last_work;
    double work_ns;
};

struct device_readings {
    int64_t origin;
    int64_t width;
    VEC(struct card_bucket) buckets;
    VEC(struct tenant_totals) tenants;
    int64_t listed_from; /* the time for which they were watched */
    int64_t listed_to;
    bool has_loads; /* NVML told tenants' work apart */
    bool has_memory;
    uint64_t peak_memory;
    uint64_t latest_clock;
    int gpm_failure;
};

struct card_totals {
    VEC(struct device_readings) devices;
};

/* Takes readings and utilisation events. */
void card_totals_observe(struct card_totals *cards, const struct event *event);
void card_totals_add(struct card_totals *totals, const struct card_reading *reading);

/* The sum of the buckets that lie wholly within a stretch. */
struct card_bucket device_readings_between(const struct device_readings *readings, int64_t from,
                                           int64_t to);

void card_totals_free(struct card_totals *totals);
