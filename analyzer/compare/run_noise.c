#include "compare/run_noise.h"

#include <math.h>

/* Standard deviations, over the mean. The host's time varies with memory, clocks and caches. */
#define DEVICE_RUN_SPREAD 0.004
#define HOST_RUN_SPREAD 0.008
/* Hosts on which steps jitter also differ more from run to run. */
#define SPREAD_FOR_JITTER 1.6
#define HOST_RUN_SPREAD_MAX 0.1
#define DEVICE_STEP_SPREAD 0.02
#define HOST_STEP_SPREAD 0.15
#define WAIT_SPREAD 0.2
/* Busy cores slow those that share their caches or their silicon, with no waiting to show it. */
#define NEIGHBOUR_SPREAD 0.1
#define WAIT_SHARE_MAX 0.9

/* The share of the time that is set by how fast the host computes. */
static double host_share(const struct device_report *device, const struct period_summary *period) {
    int64_t ns = period->idle_ns;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        ns -= device->evidence[cause].sleeping_ns;
    /* Where launches set the pace, the GPU's work is hidden behind the host's. */
    if (period->causes[CAUSE_LAUNCH] * 2 > period->idle_ns)
        ns += MIN(period->busy_ns, ns);
    return (double)MAX(ns, 0) / (double)MAX(period->window_ns, 1);
}

/* The job's threads queue behind each other too, so no more is blamed on others than they ran. */
struct outside_load noise_outside_load(const struct device_report *device,
                                       const struct period_summary *period) {
    const struct cores *cores = &device->loader.cores;
    const struct sharing *sharing = &device->card.sharing;
    struct outside_load load = {.card_share = sharing->sign ? sharing->other_load : 0};
    load.card_wait = MIN(load.card_share, WAIT_SHARE_MAX);
    if (cores->permitted <= 0)
        return load;
    load.knows_cores = true;
    load.cores = cores->permitted - cores->free;
    load.core_share = load.cores / cores->permitted;
    double queued = MAX(MIN(cores->runnable - cores->used, load.cores), 0);
    double idle_share = (double)period->idle_ns / (double)MAX(period->window_ns, 1);
    /* One thread loses all of its wait; many side by side lose their mean wait. */
    double wait = MIN(queued / MAX(cores->runnable, 1), load.cores / MAX(cores->allowed, 1));
    load.core_wait = MIN(MIN(wait, idle_share), WAIT_SHARE_MAX);
    return load;
}

struct interval noise_interval(const struct device_report *const devices[2],
                               const struct period_summary *const periods[2], bool is_per_step) {
    struct outside_load loads[2] = {noise_outside_load(devices[0], periods[0]),
                                    noise_outside_load(devices[1], periods[1])};
    double neighbours = loads[0].knows_cores && loads[1].knows_cores
                            ? fabs(loads[0].core_share - loads[1].core_share)
                            : 0;
    struct series_sample samples[2];
    double kept[2];
    for (size_t i = 0; i < 2; i++) {
        double host = host_share(devices[i], periods[i]);
        double jitter =
            statistics_jitter(devices[i]->step_durations, devices[i]->step_duration_count);
        double host_spread = MIN(HOST_RUN_SPREAD + SPREAD_FOR_JITTER * jitter, HOST_RUN_SPREAD_MAX);
        kept[i] = (1 - loads[i].core_wait) * (1 - loads[i].card_wait);
        samples[i] = (struct series_sample){
            .mean = (double)periods[i]->window_ns / (is_per_step ? (double)devices[i]->steps : 1),
            .values = devices[i]->step_durations,
            .count = is_per_step ? devices[i]->step_duration_count : 0,
            .usual_step_spread = DEVICE_STEP_SPREAD + host * HOST_STEP_SPREAD,
            .run_spread =
                hypot(hypot(DEVICE_RUN_SPREAD, host * host_spread),
                      hypot(WAIT_SPREAD * (1 - kept[i]), host * neighbours * NEIGHBOUR_SPREAD))};
    }
    struct interval interval = statistics_ratio_interval(samples[0], samples[1]);
    double correction = kept[0] / kept[1];
    return (struct interval){interval.low * MIN(correction, 1), interval.high * MAX(correction, 1)};
}
