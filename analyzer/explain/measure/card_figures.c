#include "explain/measure/card_figures.h"

#include "explain/measure/card_sharing.h"
#include "probe/nvml_abi.h"

/* A utilisation reading is of a sixth of a second, whose place is known only to as much again. */
#define EDGE_BLUR (SECOND / 6)

static struct gauge mean_of(struct series series, double unit) {
    return (struct gauge){series.ns > 0, series.ns > 0 ? series.sum / series.ns / unit : 0};
}

static struct gauge share_of(struct series series, double unit) {
    struct gauge mean = mean_of(series, unit);
    return (struct gauge){mean.is_known, MIN(mean.value, 1)};
}

static void take_means(struct card *card, const struct series *all) {
    card->sm_activity = share_of(all[METRIC_SM_ACTIVITY], ACTIVITY_SCALE);
    card->occupancy = share_of(all[METRIC_OCCUPANCY], ACTIVITY_SCALE);
    card->tensor_activity = share_of(all[METRIC_TENSOR_ACTIVITY], ACTIVITY_SCALE);
    card->memory_activity = share_of(all[METRIC_MEMORY_ACTIVITY], ACTIVITY_SCALE);
    card->watts = mean_of(all[METRIC_POWER], 1000);
    card->limit_watts = mean_of(all[METRIC_POWER_LIMIT], 1000);
    card->default_limit_watts = mean_of(all[METRIC_DEFAULT_POWER_LIMIT], 1000);
    card->celsius = mean_of(all[METRIC_TEMPERATURE], 1);
    card->megahertz = mean_of(all[METRIC_CLOCK], 1);
    card->max_megahertz = mean_of(all[METRIC_MAX_CLOCK], 1);
    for (enum throttle reason = 0; reason < THROTTLE_COUNT; reason++) {
        struct series clock = all[SERIES_HOT + reason];
        card->slowed[reason] =
            (struct slowdown){share_of((struct series){clock.ns, all[METRIC_CLOCK_REASONS].ns}, 1),
                              clock.ns, mean_of(clock, 1).value};
    }
}

void card_report(struct device_report *device, const struct analysis *analysis,
                 const struct ledger *ledger, int64_t from, int64_t to) {
    struct card *card = &device->card;
    int64_t origin = MIN(catalog_job_start(&analysis->catalog, from), from);
    *card = (struct card){.process = ledger->process,
                          .nvml_status = -1,
                          .from = from - origin,
                          .to = MAX(to, from) - origin};
    if (ledger->device >= analysis->cards.devices.count)
        return;
    const struct device_readings *readings = &analysis->cards.devices.items[ledger->device];
    card->has_readings = readings->buckets.count > 0;
    card->peak_memory = (struct gauge){readings->has_memory, (double)readings->peak_memory};
    card->gpm_is_unsupported =
        readings->gpm_failure == NV_NOT_SUPPORTED || readings->gpm_failure == NV_FUNCTION_NOT_FOUND;
    card->gpm_is_denied = readings->gpm_failure == NV_NO_PERMISSION;

    struct card_bucket inner = device_readings_between(readings, from + EDGE_BLUR, to - EDGE_BLUR);
    struct gauge utilization = share_of(inner.series[METRIC_UTILIZATION], 100);
    card->has_utilization = utilization.is_known;
    card->utilization = utilization.value;
    card->metered_ns = inner.series[METRIC_UTILIZATION].ns;
    take_means(card, inner.series);
    sharing_gather(&card->sharing, readings, inner.contexts, from, to);
}
