#include "explain/streaming/card_totals.h"

#include "probe/nvml_abi.h"
#include "util/time.h"

#define BUCKETS_MAX 512U
#define FIRST_WIDTH (50 * MILLISECOND)
#define TENANTS_KEPT 32U

static void add_bucket(struct card_bucket *total, const struct card_bucket *part) {
    for (size_t i = 0; i < SERIES_COUNT; i++) {
        total->series[i].sum += part->series[i].sum;
        total->series[i].ns += part->series[i].ns;
    }
    total->contexts = MAX(total->contexts, part->contexts);
}

static void double_width(struct device_readings *readings) {
    for (size_t i = 0; i < readings->buckets.count; i++) {
        if (i % 2)
            add_bucket(&readings->buckets.items[i / 2], &readings->buckets.items[i]);
        else
            readings->buckets.items[i / 2] = readings->buckets.items[i];
    }
    readings->buckets.count = (readings->buckets.count + 1) / 2;
    readings->width *= 2;
}

static struct card_bucket *bucket_at(struct device_readings *readings, int64_t time) {
    if (!readings->width) {
        readings->origin = time - SECOND;
        readings->width = FIRST_WIDTH;
    }
    int64_t offset = MAX(time - readings->origin, 0);
    while (offset / readings->width >= BUCKETS_MAX)
        double_width(readings);
    VEC_EXTEND(&readings->buckets, (size_t)(offset / readings->width) + 1);
    return &readings->buckets.items[offset / readings->width];
}

static void add_value(struct series *series, uint64_t value, const struct card_reading *reading) {
    series->sum += (double)value * (double)(reading->end - reading->start);
    series->ns += (double)(reading->end - reading->start);
}

/* Hardware slowdown comes with the bit for its cause, where the driver knows that. Drivers keep
 * adding reasons, such as the board's limit (0x200) and reliability (0x400), so the rest count. */
static void add_reasons(struct card_bucket *bucket, uint64_t clock,
                        const struct card_reading *reading) {
    if (reading->value & (NV_REASON_SOFTWARE_THERMAL | NV_REASON_HARDWARE_THERMAL))
        add_value(&bucket->series[SERIES_HOT], clock, reading);
    else if (reading->value & (NV_REASON_HARDWARE_SLOWDOWN | NV_REASON_POWER_BRAKE))
        add_value(&bucket->series[SERIES_BRAKED], clock, reading);
    else if (reading->value & NV_REASON_POWER_CAP)
        add_value(&bucket->series[SERIES_CAPPED], clock, reading);
    else if (reading->value & NV_REASON_CLOCK_SETTING)
        add_value(&bucket->series[SERIES_SET], clock, reading);
    else if (reading->value & ~(uint64_t)NV_REASON_IDLE)
        add_value(&bucket->series[SERIES_LIMITED], clock, reading);
}

static struct tenant_totals *find_or_add_tenant(struct device_readings *readings, uint32_t pid) {
    struct tenant_totals *least = NULL;
    VEC_EACH (tenant, &readings->tenants) {
        if (tenant->pid == pid)
            return tenant;
        least = least && least->work_ns <= tenant->work_ns ? least : tenant;
    }
    if (!least || readings->tenants.count < TENANTS_KEPT) {
        VEC_EXTEND(&readings->tenants, readings->tenants.count + 1);
        least = VEC_LAST(&readings->tenants);
    }
    *least = (struct tenant_totals){.pid = pid};
    return least;
}

static void add_tenant(struct device_readings *readings, const struct card_reading *reading) {
    struct tenant_reading seen = tenant_unpack(reading->value);
    struct tenant_totals *tenant = find_or_add_tenant(readings, seen.pid);
    tenant->mebibytes = MAX(tenant->mebibytes, seen.mebibytes);
    readings->has_loads |= seen.percent <= 100;
    if (!seen.percent || seen.percent > 100)
        return;
    tenant->first_work = tenant->working_readings++ ? tenant->first_work : reading->start;
    tenant->last_work = MAX(tenant->last_work, reading->end);
    tenant->work_ns += (double)(reading->end - reading->start) * seen.percent / 100;
}

void card_totals_add(struct card_totals *totals, const struct card_reading *reading) {
    if (reading->metric > METRIC_TENANT || !reading->device)
        return;
    VEC_EXTEND(&totals->devices, (size_t)reading->device + 1);
    struct device_readings *readings = &totals->devices.items[reading->device];
    struct card_bucket *bucket =
        bucket_at(readings, reading->start + (reading->end - reading->start) / 2);
    if (reading->metric <= METRIC_MEMORY_ACTIVITY)
        add_value(&bucket->series[reading->metric], reading->value, reading);
    switch (reading->metric) {
    case METRIC_MEMORY:
        readings->has_memory = true;
        readings->peak_memory = MAX(readings->peak_memory, reading->value);
        break;
    case METRIC_CLOCK:
        readings->latest_clock = reading->value;
        break;
    case METRIC_CLOCK_REASONS:
        add_reasons(bucket, readings->latest_clock, reading);
        break;
    case METRIC_GPM_FAILURE:
        readings->gpm_failure = (int)(reading->value & INT32_MAX);
        break;
    case METRIC_CONTEXTS:
        readings->listed_from = readings->listed_from ? readings->listed_from : reading->end;
        readings->listed_to = reading->end;
        bucket->contexts = MAX(bucket->contexts, (uint32_t)MIN(reading->value, INT32_MAX));
        break;
    case METRIC_TENANT:
        add_tenant(readings, reading);
        break;
    default:
        break;
    }
}

struct card_bucket device_readings_between(const struct device_readings *readings, int64_t from,
                                           int64_t to) {
    struct card_bucket total = {0};
    int64_t start = readings->origin;
    VEC_EACH (bucket, &readings->buckets) {
        if (start >= from && start + readings->width <= to)
            add_bucket(&total, bucket);
        start += readings->width;
    }
    return total;
}

void card_totals_free(struct card_totals *totals) {
    VEC_EACH (readings, &totals->devices) {
        VEC_FREE(&readings->buckets);
        VEC_FREE(&readings->tenants);
    }
    VEC_FREE(&totals->devices);
}

void card_totals_observe(struct card_totals *cards, const struct event *event) {
    const struct utilization *use = &event->utilization;
    if (event->type == EVENT_UTILIZATION)
        card_totals_add(cards, &(struct card_reading){use->start, use->end, use->percent,
                                                      use->device, METRIC_UTILIZATION});
    else if (event->reading.metric != METRIC_UTILIZATION)
        card_totals_add(cards, &event->reading);
}
