#include "explain/loading/loader.h"

#include "explain/loading/crew.h"

#define UNBROKEN_SHARE 0.9
#define EPOCH_STEPS_MIN 16
#define BURST_WAIT_MIN 0.4
#define UNSEEN_SHARE 0.2
/* A phase with this part of the time is as good as all of it. */
#define WHOLE_SHARE 0.97

struct loading_case {
    const struct thread_groups *groups;
    uint16_t trainer; /* its group */
    int64_t from;
    int64_t to;
    double steps; /* between those, seen or not */
    double share; /* of that time, which the device's phase takes */
    struct crew crew;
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
    /* A wait that no hook sees, as in system(), passes for CPU time, and none of it is queued. */
    const double *of = spent.of;
    double runnable = of[MEASURE_QUEUED] + of[MEASURE_RUNNING];
    double unseen = of[MEASURE_ALIVE] - runnable - of[MEASURE_WAITING] - of[MEASURE_SLEEPING] -
                    of[MEASURE_LOCKED] - of[MEASURE_READING] - of[MEASURE_WRITING];
    bool waits_unseen = unseen > MAX(runnable, UNSEEN_SHARE * of[MEASURE_ALIVE]);
    double share = queued_share(&spent);
    return trainer && share >= CROWDED_SHARE && !waits_unseen ? share : 0;
}

/* How much of a bucket's time the crew worked. Its counts are spread over any rest that came before
 * them, but its waits are exact. */
static double crew_work(const struct loading_case *loading, size_t bucket) {
    double work = 0;
    for (size_t i = 0; i < WAITED_GROUPS_MAX && loading->crew.groups[i]; i++) {
        struct group_usage spent = thread_groups_bucket(loading->groups, loading->crew.groups[i],
                                                        bucket, loading->from, loading->to);
        work += MAX(spent.of[MEASURE_ALIVE] - spent.of[MEASURE_WAITING], 0);
    }
    return work;
}

/* A group's usage over the whole period, had it always been as it was while the crew worked. */
static struct group_usage usage_beside_crew(const struct loading_case *loading, uint16_t id) {
    const struct thread_groups *groups = loading->groups;
    struct group_usage weighted = {0};
    double weights = 0;
    for (size_t i = 0; loading->crew.size && i < groups->list.items[0].buckets.count; i++) {
        double weight = crew_work(loading, i);
        if (weight <= 0)
            continue;
        struct group_usage spent = thread_groups_bucket(groups, id, i, loading->from, loading->to);
        group_usage_add(&weighted, &spent, weight);
        weights += weight *
                   thread_groups_bucket(groups, 0, i, loading->from, loading->to).of[MEASURE_ALIVE];
    }
    if (weights <= 0)
        return thread_groups_usage(groups, id, loading->from, loading->to);
    struct group_usage usage = {0};
    group_usage_add(&usage, &weighted, (double)(loading->to - loading->from) / weights);
    return usage;
}

/* The ranks on one host are taken to share its cores evenly. Returns how many the job keeps at work
 * besides the crew. */
static double measure_cores(struct cores *cores, const struct loading_case *loading) {
    const struct thread_groups *groups = loading->groups;
    double window = (double)(loading->to - loading->from);
    if (thread_groups_usage(groups, 0, loading->from, loading->to).of[MEASURE_ALIVE] < window / 2)
        return 0;
    struct group_usage machine = usage_beside_crew(loading, 0);
    double watched = MAX(machine.of[MEASURE_ALIVE], 1);
    struct group_usage job = {0};
    double ranks = 0;
    double pooled = 0;
    double crew = 0;
    for (uint16_t id = 1; id < groups->list.count; id++) {
        const struct thread_group *group = &groups->list.items[id];
        struct group_usage spent = usage_beside_crew(loading, id);
        group_usage_add(&job, &spent, 1);
        double helping = spent.of[MEASURE_HELPERS_RUNNING];
        pooled += group->are_processes ? 0 : helping - spent.of[MEASURE_ASSISTING];
        crew += crew_has(&loading->crew, id) ? spent.of[MEASURE_RUNNING] + helping : 0;
        ranks += group->launches * 2 >= groups->list.items[loading->trainer].launches &&
                 group->launches && spent.of[MEASURE_ALIVE] > window / 2;
    }
    cores->ranks = (uint32_t)MAX(ranks, 1);
    cores->permitted = machine.of[MEASURE_CORES] / watched;
    cores->allowed = cores_in(&job);
    cores->quota = machine.of[MEASURE_QUOTA] / watched;
    cores->throttled_share = MIN(machine.of[MEASURE_THROTTLED] / watched, 1);
    cores->used = (job.of[MEASURE_RUNNING] + job.of[MEASURE_HELPERS_RUNNING]) / window;
    cores->pooled = pooled / window;
    cores->runnable =
        cores->used + (job.of[MEASURE_QUEUED] + job.of[MEASURE_HELPERS_QUEUED]) / window;
    cores->free = MIN(cores->used + machine.of[MEASURE_SPARE] / watched, cores->permitted);
    cores->usable = MIN(cores->free, cores->allowed);
    cores->usable = cores->quota > 0 ? MIN(cores->usable, cores->quota) : cores->usable;
    if (cores->usable <= 0)
        *cores = (struct cores){0};
    /* Each rank has a crew of its own. */
    return MAX((cores->used - cores->pooled) / MAX(ranks, 1) - crew / window, 0);
}

/* Time off a core that no wait explains is storage's, as far as reads or faults account for it. */
static double storage_time(const struct group_usage *spent, double working) {
    const double *of = spent->of;
    double off_core = of[MEASURE_ALIVE] - of[MEASURE_RUNNING] - of[MEASURE_QUEUED] -
                      of[MEASURE_WAITING] - of[MEASURE_SLEEPING] - of[MEASURE_LOCKED];
    double reading = MIN(off_core, of[MEASURE_READING]);
    double faulting = MIN(off_core - reading - of[MEASURE_WRITING], of[MEASURE_FAULTING]);
    return MAX(MIN(reading + MAX(faulting, 0), working), 0);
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

static void measure_common(struct loader *loader, const struct loading_case *loading, uint16_t id,
                           const struct group_usage *spent, double steps) {
    const struct thread_group *group = &loading->groups->list.items[id];
    const struct catalog *catalog = loading->groups->timeline->catalog;
    loader->is_measured = true;
    loader->allowed_cores = cores_in(spent);
    loader->first_core = spent->affinity ? (uint32_t)__builtin_ctzll(spent->affinity) : 0;
    loader->pool_cpu_ns = spent->of[MEASURE_HELPERS_RUNNING] / steps;
    loader->pool_queued_ns = spent->of[MEASURE_HELPERS_QUEUED] / steps;
    loader->faults = spent->of[MEASURE_FAULTS] / steps;
    loader->bytes_read = spent->of[MEASURE_BYTES_READ] / steps;
    loader->is_library = group->in_library;
    if (group->mapped_target) {
        loader->mapped_file =
            catalog_text(catalog, catalog->targets.items[group->mapped_target].path);
        loader->mapped_filesystem = catalog_filesystem(catalog, loader->mapped_file);
    }
}

/* An epoch is taken to end with an evaluation or a save, unless those come too often for that. */
static double passes_in_step(const struct device_report *device) {
    if (device->phase != PHASE_TRAINING)
        return (double)device->recurrence.passes / report_steps(device);
    uint64_t pauses = device->phases[PHASE_EVALUATION].passes;
    double passes = (double)(pauses ? pauses : device->phases[PHASE_CHECKPOINT].passes) /
                    (double)MAX(device->steps_seen, 1);
    return passes * EPOCH_STEPS_MIN <= 1 ? passes : 0;
}

/* The training thread has one set of counts for all that it does, so its loading is split by the
 * calls in it. */
static void measure_training_thread(struct device_report *device,
                                    const struct loading_case *loading) {
    struct loader *loader = &device->loader;
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    struct group_usage spent =
        thread_groups_usage(loading->groups, loading->trainer, loading->from, loading->to);
    if (spent.of[MEASURE_ALIVE] <= 0)
        return;
    double steps = loading->steps / loading->share;
    double host_ns = (double)MAX(evidence->host_ns, evidence->ns) / report_steps(device);
    double scale = host_ns / (double)MAX(evidence->ns, 1);
    if (loading->share < WHOLE_SHARE) {
        spent.of[MEASURE_READING] = (double)(evidence->io.ns + evidence->socket_ns) * scale * steps;
        spent.of[MEASURE_BYTES_READ] = (double)evidence->io.bytes * scale * steps;
    }
    measure_common(loader, loading, loading->trainer, &spent, steps);
    loader->pool_threads = spent.of[MEASURE_HELPERS_ACTIVE] / spent.of[MEASURE_ALIVE];
    loader->passes = passes_in_step(device);
    double waits = (double)(evidence->sleeping_ns + evidence->waiting_ns) * scale;
    loader->busy_ns = host_ns;
    loader->storage_ns = storage_time(&spent, host_ns * steps) / steps;
    loader->blocked_ns = MIN(MAX(loader->storage_ns, waits), host_ns);
    loader->queued_ns = (host_ns - loader->blocked_ns) * queued_share(&spent);
    loader->cpu_ns = host_ns - loader->blocked_ns - loader->queued_ns;
    loader->reading_cpu_ns = reading_cpu_time(loader, &spent, steps);
}

/* Workers that are idle on average can still be too few while they are needed. Then the GPU waits
 * for a good part of the time that they take side by side, and for no longer than that. */
static bool works_in_bursts(const struct device_report *device, const struct crew *crew) {
    double burst = device->loader.busy_ns / crew->size;
    double waited = (double)crew->waited_ns / report_steps(device);
    return device->loader.busy_share < UNBROKEN_SHARE &&
           crew->waited_ns * 2 >= device->evidence[CAUSE_DATA_LOADING].ns &&
           waited >= BURST_WAIT_MIN * burst && waited <= HEADROOM * burst;
}

/* Persistent workers still have to load an epoch's first batch while the GPU waits. */
static double restart_time(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    double direct = (double)device->evidence[CAUSE_DATA_LOADING].restart_ns / report_steps(device);
    if (!device->workers)
        return direct;
    if (loader->starts <= 0)
        return loader->are_threads ? direct : 0;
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

static void measure_workers(struct device_report *device, const struct loading_case *loading) {
    struct loader *loader = &device->loader;
    const struct crew *crew = &loading->crew;
    const double *of = crew->spent.of;
    if (!crew->size || of[MEASURE_ALIVE] <= 0)
        return;
    double step = report_step_ns(device);
    /* Workers that also serve another phase cannot have done more for this one than its time holds.
     */
    double steps =
        MAX(loading->steps, (of[MEASURE_ALIVE] - of[MEASURE_WAITING]) / (crew->size * step));
    measure_common(loader, loading, crew->groups[0], &crew->spent, steps);
    measure_group(loader, &crew->spent, steps);
    device->workers = crew->size;
    loader->starts = crew->is_replaced ? loader->starts : 0;
    loader->are_threads = !loading->groups->list.items[crew->groups[0]].are_processes;
    loader->pool_threads = of[MEASURE_HELPERS_ACTIVE] / crew->present_ns;
    loader->passes = loader->starts > 0 ? loader->starts / crew->size : passes_in_step(device);
    double in_use = MIN(crew->present_ns / steps, step);
    loader->busy_share = MIN(loader->busy_ns / (crew->size * in_use), 1);
    if (works_in_bursts(device, crew))
        in_use = MIN(in_use, loader->busy_ns / crew->size);
    if (in_use + restart_time(device) < UNBROKEN_SHARE * step)
        loader->resting_ns = step - in_use - restart_time(device);
}

double loader_floor(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    return device->workers ? MIN((loader->cpu_ns + loader->blocked_ns) / device->workers,
                                 report_step_ns(device))
                           : 0;
}

void loader_measure(struct device_report *device, const struct thread_groups *groups,
                    uint16_t trainer, int64_t from, int64_t to) {
    struct loader *loader = &device->loader;
    /* The scheduler's counts go on where the device is unseen. */
    double seen = MAX((double)(to - from - device->unseen_ns), report_window_ns(device));
    double stretch = MAX((double)(to - from) / seen, 1);
    struct loading_case loading = {groups,
                                   trainer,
                                   from,
                                   to,
                                   .steps = report_steps(device) * stretch,
                                   .share = report_window_ns(device) / seen};
    bool in_thread = device->evidence[CAUSE_DATA_LOADING].loading == LOADING_IN_TRAINING_THREAD;
    if (trainer && !in_thread)
        loading.crew = crew_find(groups, &device->worker_activity, trainer, from, to);
    double others = trainer ? measure_cores(&loader->cores, &loading) : 0;
    if (loader->cores.ranks)
        (in_thread ? measure_training_thread : measure_workers)(device, &loading);
    loader->cores.step_cpu_ns = others * (report_step_ns(device) - loader->resting_ns) +
                                (device->workers ? loader->cpu_ns + loader->pool_cpu_ns : 0);
    loader->restart_ns = restart_time(device);
}
