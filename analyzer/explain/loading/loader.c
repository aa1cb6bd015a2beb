#include "explain/loading/loader.h"

#include <math.h>

#define UNBROKEN_SHARE 0.9
#define BURST_WAIT_MIN 0.4

struct loading_case {
    const struct thread_groups *groups;
    uint16_t trainer; /* its group */
    int64_t from;
    int64_t to;
    double steps; /* between those, seen or not */
};

static uint32_t cores_in(const struct group_usage *spent) {
    return MAX(spent->cores, (uint32_t)__builtin_popcountll(spent->affinity));
}

static double queued_share(const struct group_usage *spent) {
    return spent->of[MEASURE_QUEUED] /
           MAX(spent->of[MEASURE_QUEUED] + spent->of[MEASURE_RUNNING], 1);
}

double loader_crowding(const struct thread_groups *groups, uint16_t trainer, int64_t from,
                       int64_t to) {
    struct group_usage spent = thread_groups_usage(groups, trainer, from, to);
    double share = queued_share(&spent);
    return trainer && share >= CROWDED_SHARE ? share : 0;
}

/* The ranks on one host are taken to share its cores evenly. */
static void measure_cores(struct cores *cores, const struct loading_case *loading, double steps) {
    const struct thread_groups *groups = loading->groups;
    struct group_usage machine = thread_groups_usage(groups, 0, loading->from, loading->to);
    double window = (double)(loading->to - loading->from);
    double watched = machine.of[MEASURE_ALIVE];
    if (watched < window / 2)
        return;
    struct group_usage job = {0};
    double ranks = 0;
    for (uint16_t id = 1; id < groups->list.count; id++) {
        struct group_usage spent = thread_groups_usage(groups, id, loading->from, loading->to);
        job.of[MEASURE_RUNNING] += spent.of[MEASURE_RUNNING] + spent.of[MEASURE_HELPERS_RUNNING];
        job.of[MEASURE_QUEUED] += spent.of[MEASURE_QUEUED] + spent.of[MEASURE_HELPERS_QUEUED];
        job.affinity |= spent.affinity;
        job.cores = MAX(job.cores, spent.cores);
        ranks +=
            groups->list.items[id].launches * 2 >= groups->list.items[loading->trainer].launches &&
            groups->list.items[id].launches && spent.of[MEASURE_ALIVE] > window / 2;
    }
    cores->ranks = (uint32_t)MAX(ranks, 1);
    cores->permitted = machine.of[MEASURE_CORES] / watched;
    cores->allowed = cores_in(&job);
    cores->quota = machine.of[MEASURE_QUOTA] / watched;
    cores->throttled_share = MIN(machine.of[MEASURE_THROTTLED] / watched, 1);
    cores->used = job.of[MEASURE_RUNNING] / window;
    cores->runnable = (job.of[MEASURE_RUNNING] + job.of[MEASURE_QUEUED]) / window;
    cores->free = MIN(cores->used + machine.of[MEASURE_SPARE] / watched, cores->permitted);
    cores->usable = MIN(cores->free, cores->allowed);
    cores->usable = cores->quota > 0 ? MIN(cores->usable, cores->quota) : cores->usable;
    cores->step_cpu_ns = job.of[MEASURE_RUNNING] / steps / cores->ranks;
    if (cores->usable <= 0)
        *cores = (struct cores){0};
}

/* Loading that prefetching hides shows in no wait, so the busiest loaders stand in. */
static uint16_t find_workers(const struct device_report *device,
                             const struct loading_case *loading) {
    const struct thread_groups *groups = loading->groups;
    if (device->worker_activity.group)
        return device->worker_activity.group;
    uint16_t busiest = 0;
    double most = 0;
    for (uint16_t id = 1; id < groups->list.count; id++) {
        if (!thread_groups_are_workers(groups, id) ||
            groups->list.items[id].pid != groups->list.items[loading->trainer].pid)
            continue;
        struct group_usage spent = thread_groups_usage(groups, id, loading->from, loading->to);
        double busy = spent.of[MEASURE_ALIVE] - spent.of[MEASURE_WAITING];
        busiest = busy > most ? id : busiest;
        most = MAX(most, busy);
    }
    return busiest;
}

/* Time off a core that no wait explains is storage's, as far as reads or faults account for it. */
static double storage_time(const struct group_usage *spent, double working) {
    const double *of = spent->of;
    double off_core = of[MEASURE_ALIVE] - of[MEASURE_RUNNING] - of[MEASURE_QUEUED] -
                      of[MEASURE_WAITING] - of[MEASURE_SLEEPING] - of[MEASURE_LOCKED];
    double could_be = of[MEASURE_READING] + of[MEASURE_FAULTING];
    return MAX(MIN(MIN(off_core, could_be), working), 0);
}

/* Reads that often block are not served from memory, and their CPU time is storage's too. */
static double reading_cpu_time(const struct loader *loader, const struct group_usage *spent,
                               double steps) {
    double reading = spent->of[MEASURE_READING] / steps;
    /* Faults are no calls, and show only as time in the kernel. */
    if (loader->storage_ns > reading)
        reading = loader->storage_ns + loader->queued_ns + spent->of[MEASURE_IN_KERNEL] / steps;
    return loader->storage_ns * 3 >= reading - loader->queued_ns
               ? MAX(MIN(reading - loader->storage_ns - loader->queued_ns, loader->cpu_ns), 0)
               : 0;
}

static void measure_group(struct loader *loader, const struct group_usage *spent, double steps) {
    const double *of = spent->of;
    loader->cpu_ns = of[MEASURE_RUNNING] / steps;
    loader->queued_ns = of[MEASURE_QUEUED] / steps;
    loader->busy_ns =
        MAX((of[MEASURE_ALIVE] - of[MEASURE_WAITING]) / steps, loader->cpu_ns + loader->queued_ns);
    loader->locked_ns = MAX(
        MIN(of[MEASURE_LOCKED] / steps, loader->busy_ns - loader->cpu_ns - loader->queued_ns), 0);
    loader->blocked_ns =
        MAX(loader->busy_ns - loader->cpu_ns - loader->queued_ns - loader->locked_ns, 0);
    loader->storage_ns = storage_time(spent, loader->blocked_ns * steps) / steps;
    loader->reading_cpu_ns = reading_cpu_time(loader, spent, steps);
    loader->starting_ns = of[MEASURE_STARTING] / steps;
    loader->starts = of[MEASURE_STARTS] / steps;
}

/* The training thread has one set of counts for all that it does, so its loading is split by the
 * calls in it. */
static void measure_training_thread(struct loader *loader, const struct group_usage *spent,
                                    const struct cause_evidence *evidence, double host_ns,
                                    double steps) {
    double waits =
        (double)(evidence->sleeping_ns + evidence->waiting_ns) / (double)MAX(evidence->ns, 1);
    loader->busy_ns = host_ns;
    loader->storage_ns = storage_time(spent, host_ns * steps) / steps;
    loader->blocked_ns = MIN(MAX(loader->storage_ns, host_ns * waits), host_ns);
    loader->queued_ns = (host_ns - loader->blocked_ns) * queued_share(spent);
    loader->cpu_ns = host_ns - loader->blocked_ns - loader->queued_ns;
    loader->reading_cpu_ns = reading_cpu_time(loader, spent, steps);
}

/* Workers that are idle on average can still be too few while they are needed. Then the GPU waits
 * for a good part of the time that they take side by side, and for no longer than that. */
static void find_bursts(struct device_report *device) {
    struct loader *loader = &device->loader;
    double burst = loader->busy_ns / device->workers;
    double waited = (double)device->worker_activity.group_ns / report_steps(device);
    if (loader->busy_share >= UNBROKEN_SHARE ||
        device->worker_activity.group_ns * 2 < device->evidence[CAUSE_DATA_LOADING].ns ||
        waited < BURST_WAIT_MIN * burst || waited > HEADROOM * burst)
        return;
    loader->resting_ns = MAX(report_step_ns(device) - burst, 0);
    double others = MAX(loader->cores.step_cpu_ns - loader->cpu_ns, 0);
    loader->cores.step_cpu_ns -= others * loader->resting_ns / report_step_ns(device);
}

static void measure_loaders(struct device_report *device, const struct loading_case *loading) {
    struct loader *loader = &device->loader;
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    double steps = loading->steps;
    if (!loading->trainer)
        return;
    measure_cores(&loader->cores, loading, steps);
    bool in_thread = evidence->loading == LOADING_IN_TRAINING_THREAD;
    uint16_t id = in_thread ? loading->trainer : find_workers(device, loading);
    struct group_usage spent = thread_groups_usage(loading->groups, id, loading->from, loading->to);
    if (!id || !loader->cores.ranks || spent.of[MEASURE_ALIVE] <= 0)
        return;

    const struct thread_group *group = &loading->groups->list.items[id];
    const struct catalog *catalog = loading->groups->timeline->catalog;
    loader->is_measured = true;
    loader->is_library = group->in_library;
    loader->are_threads = !in_thread && !group->are_processes;
    loader->allowed_cores = cores_in(&spent);
    loader->first_core = spent.affinity ? (uint32_t)__builtin_ctzll(spent.affinity) : 0;
    loader->pool_cpu_ns = spent.of[MEASURE_HELPERS_RUNNING] / steps;
    loader->pool_queued_ns = spent.of[MEASURE_HELPERS_QUEUED] / steps;
    loader->pool_threads =
        spent.of[MEASURE_HELPERS_ACTIVE] / (double)MAX(loading->to - loading->from, 1);
    loader->faults = spent.of[MEASURE_FAULTS] / steps;
    if (group->mapped_target) {
        loader->mapped_file =
            catalog_text(catalog, catalog->targets.items[group->mapped_target].path);
        loader->mapped_filesystem = catalog_filesystem(catalog, loader->mapped_file);
    }
    if (in_thread) {
        measure_training_thread(loader, &spent, evidence,
                                (double)MAX(evidence->host_ns, evidence->ns) / report_steps(device),
                                steps);
        return;
    }
    measure_group(loader, &spent, steps);
    /* A worker is not counted while it is being replaced. */
    double alive = spent.of[MEASURE_ALIVE] / steps;
    double absent =
        MIN((double)evidence->restart_ns / report_steps(device), 0.9 * report_step_ns(device));
    device->workers =
        (uint32_t)MIN(MAX(round(alive / (report_step_ns(device) - absent)), 1), UINT16_MAX);
    loader->busy_share = MIN(loader->busy_ns / alive, 1);
    find_bursts(device);
}

double loader_floor(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    return device->workers ? MIN((loader->cpu_ns + loader->blocked_ns) / device->workers,
                                 report_step_ns(device))
                           : 0;
}

/* Persistent workers still have to load an epoch's first batch while the GPU waits. */
static double restart_time(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    double direct = (double)device->evidence[CAUSE_DATA_LOADING].restart_ns / report_steps(device);
    if (!device->workers || loader->starts <= 0)
        return direct;
    double batch = loader->starts < 1
                       ? MAX(loader->busy_ns - loader->starting_ns, 0) / (1 - loader->starts)
                       : 0;
    double first_batches = batch * loader->starts / device->workers;
    if (loader->is_library)
        first_batches = MIN(first_batches,
                            (double)device->worker_activity.first_fetch_ns / report_steps(device));
    return direct +
           MAX((double)device->worker_activity.starting_ns / report_steps(device) - first_batches,
               0);
}

void loader_measure(struct device_report *device, const struct thread_groups *groups,
                    uint16_t trainer, int64_t from, int64_t to) {
    /* The scheduler's counts go on where the device is unseen. */
    double stretch = device->unseen_ns ? MAX((double)(to - from) / report_window_ns(device), 1) : 1;
    measure_loaders(
        device, &(struct loading_case){groups, trainer, from, to, report_steps(device) * stretch});
    device->loader.restart_ns = restart_time(device);
}
