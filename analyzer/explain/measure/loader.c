#include "explain/measure/loader.h"

#include <math.h>

#define CROWDED_SHARE 0.25
#define THROTTLED_SHARE 0.25
#define SATURATED_SHARE 0.6
#define UNBROKEN_SHARE 0.9
#define BURST_WAIT_MIN 0.4
/* Runnable threads for each core: of a library's pools, and of any kind. */
#define POOL_THREADS_PER_CORE 1.5
#define THREADS_PER_CORE 2.5
/* More workers are advised only if they would remove this part of the wait. */
#define WORTHWHILE_SHARE 0.25
/* Batches vary, so workers that only just keep up still make the GPU wait. */
#define HEADROOM 1.15
#define WORKERS_MAX 64
/* No major fault is taken to last longer. */
#define FAULT_MAX (50.0 * MILLISECOND)

static uint32_t cores_in(const struct group_usage *effort) {
    return MAX(effort->cores, (uint32_t)__builtin_popcountll(effort->affinity));
}

static double queued_share(const struct group_usage *effort) {
    return effort->of[MEASURE_QUEUED] /
           MAX(effort->of[MEASURE_QUEUED] + effort->of[MEASURE_RUNNING], 1);
}

double loader_crowding(const struct thread_groups *groups, uint16_t trainer, int64_t from,
                       int64_t to) {
    struct group_usage effort = thread_groups_usage(groups, trainer, from, to);
    double share = queued_share(&effort);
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
        struct group_usage effort = thread_groups_usage(groups, id, loading->from, loading->to);
        job.of[MEASURE_RUNNING] += effort.of[MEASURE_RUNNING] + effort.of[MEASURE_HELPERS_RUNNING];
        job.of[MEASURE_QUEUED] += effort.of[MEASURE_QUEUED] + effort.of[MEASURE_HELPERS_QUEUED];
        job.affinity |= effort.affinity;
        job.cores = MAX(job.cores, effort.cores);
        ranks +=
            groups->list.items[id].launches * 2 >= groups->list.items[loading->trainer].launches &&
            groups->list.items[id].launches && effort.of[MEASURE_ALIVE] > window / 2;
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
    if (device->upstream.group)
        return device->upstream.group;
    uint16_t busiest = 0;
    double most = 0;
    for (uint16_t id = 1; id < groups->list.count; id++) {
        if (!thread_groups_are_workers(groups, id) ||
            groups->list.items[id].pid != groups->list.items[loading->trainer].pid)
            continue;
        struct group_usage effort = thread_groups_usage(groups, id, loading->from, loading->to);
        double busy = effort.of[MEASURE_ALIVE] - effort.of[MEASURE_WAITING];
        busiest = busy > most ? id : busiest;
        most = MAX(most, busy);
    }
    return busiest;
}

/* Time off a core that no wait explains is storage's, as far as reads or faults can account for it.
 */
static double storage_time(const struct group_usage *effort, double working) {
    const double *of = effort->of;
    double off_core = of[MEASURE_ALIVE] - of[MEASURE_RUNNING] - of[MEASURE_QUEUED] -
                      of[MEASURE_WAITING] - of[MEASURE_SLEEPING] - of[MEASURE_LOCKED];
    double could_be = of[MEASURE_READING] + of[MEASURE_FAULTS] * FAULT_MAX;
    return MAX(MIN(MIN(off_core, could_be), working), 0);
}

/* Reads that often block are not served from memory, and their CPU time is storage's too. */
static double reading_cpu_time(const struct loader *loader, const struct group_usage *effort,
                               double steps) {
    double reading = effort->of[MEASURE_READING] / steps;
    /* Faults are no calls, and show only as time in the kernel. */
    if (loader->storage_ns > reading)
        reading = loader->storage_ns + loader->queued_ns + effort->of[MEASURE_IN_KERNEL] / steps;
    return loader->storage_ns * 3 >= reading - loader->queued_ns
               ? MAX(MIN(reading - loader->storage_ns - loader->queued_ns, loader->cpu_ns), 0)
               : 0;
}

static void measure_group(struct loader *loader, const struct group_usage *effort, double steps) {
    const double *of = effort->of;
    loader->cpu_ns = of[MEASURE_RUNNING] / steps;
    loader->queued_ns = of[MEASURE_QUEUED] / steps;

    loader->busy_ns =
        MAX((of[MEASURE_ALIVE] - of[MEASURE_WAITING]) / steps, loader->cpu_ns + loader->queued_ns);
    loader->locked_ns = MAX(
        MIN(of[MEASURE_LOCKED] / steps, loader->busy_ns - loader->cpu_ns - loader->queued_ns), 0);
    loader->blocked_ns =
        MAX(loader->busy_ns - loader->cpu_ns - loader->queued_ns - loader->locked_ns, 0);
    loader->storage_ns = storage_time(effort, loader->blocked_ns * steps) / steps;
    loader->reading_cpu_ns = reading_cpu_time(loader, effort, steps);
    loader->starting_ns = of[MEASURE_STARTING] / steps;
    loader->starts = of[MEASURE_STARTS] / steps;
}

/* The training thread has one set of counts for all that it does, so its loading is split by the
 * calls in it. */
static void measure_training_thread(struct loader *loader, const struct group_usage *effort,
                                    const struct cause_evidence *evidence, double host_ns,
                                    double steps) {
    double waits =
        (double)(evidence->sleeping_ns + evidence->waiting_ns) / (double)MAX(evidence->ns, 1);

    loader->busy_ns = host_ns;
    loader->storage_ns = storage_time(effort, host_ns * steps) / steps;
    loader->blocked_ns = MIN(MAX(loader->storage_ns, host_ns * waits), host_ns);
    loader->queued_ns = (host_ns - loader->blocked_ns) * queued_share(effort);
    loader->cpu_ns = host_ns - loader->blocked_ns - loader->queued_ns;
    loader->reading_cpu_ns = reading_cpu_time(loader, effort, steps);
}

/* Workers that are idle on average can still be too few while they are needed. Then the GPU waits
 * for a good part of the time that they take side by side, and for no longer than that. */
static void find_bursts(struct device_report *device) {
    struct loader *loader = &device->loader;
    double burst = loader->busy_ns / device->workers;
    double waited = (double)device->upstream.group_ns / report_steps(device);
    if (loader->busy_share >= UNBROKEN_SHARE ||
        device->upstream.group_ns * 2 < device->evidence[CAUSE_DATA_LOADING].ns ||
        waited < BURST_WAIT_MIN * burst || waited > HEADROOM * burst)
        return;
    loader->resting_ns = MAX(report_step_ns(device) - burst, 0);
    double others = MAX(loader->cores.step_cpu_ns - loader->cpu_ns, 0);
    loader->cores.step_cpu_ns -= others * loader->resting_ns / report_step_ns(device);
}

void loader_measure(struct device_report *device, const struct loading_case *loading) {
    struct loader *loader = &device->loader;
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    double steps = loading->steps;
    if (!loading->trainer)
        return;
    measure_cores(&loader->cores, loading, steps);
    bool in_thread = evidence->loading == LOADING_IN_TRAINING_THREAD;
    uint16_t id = in_thread ? loading->trainer : find_workers(device, loading);
    struct group_usage effort =
        thread_groups_usage(loading->groups, id, loading->from, loading->to);
    if (!id || !loader->cores.ranks || effort.of[MEASURE_ALIVE] <= 0)
        return;

    const struct thread_group *group = &loading->groups->list.items[id];
    const struct catalog *catalog = loading->groups->timeline->catalog;
    loader->is_measured = true;
    loader->is_library = group->in_library;
    loader->are_threads = !in_thread && !group->are_processes;
    loader->allowed_cores = cores_in(&effort);
    loader->first_core = effort.affinity ? (uint32_t)__builtin_ctzll(effort.affinity) : 0;
    loader->pool_cpu_ns = effort.of[MEASURE_HELPERS_RUNNING] / steps;
    loader->pool_queued_ns = effort.of[MEASURE_HELPERS_QUEUED] / steps;
    loader->pool_threads =
        effort.of[MEASURE_HELPERS_ACTIVE] / (double)MAX(loading->to - loading->from, 1);
    loader->faults = effort.of[MEASURE_FAULTS] / steps;
    if (group->mapped_target) {
        loader->mapped_file =
            catalog_text(catalog, catalog->targets.items[group->mapped_target].path);
        loader->mapped_filesystem = catalog_filesystem(catalog, loader->mapped_file);
    }
    if (in_thread) {
        measure_training_thread(loader, &effort, evidence,
                                MAX(loading->host_ns, (double)evidence->ns / report_steps(device)),
                                steps);
        return;
    }
    measure_group(loader, &effort, steps);
    /* A worker is not counted while it is being replaced. */
    double alive = effort.of[MEASURE_ALIVE] / steps;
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
        first_batches =
            MIN(first_batches, (double)device->upstream.first_fetch_ns / report_steps(device));
    return direct +
           MAX((double)device->upstream.starting_ns / report_steps(device) - first_batches, 0);
}

/* A step lasts as long as the slowest of the loop, the workers, and the cores that they share. */
static double step_with(const struct loader *loader, double unloaded, double workers,
                        double cores) {
    return MAX(unloaded,
               loader->resting_ns + MAX((loader->cpu_ns + loader->blocked_ns) / workers,
                                        loader->cores.step_cpu_ns * loader->cores.ranks / cores));
}

static double own_cores(const struct cores *cores) {
    return cores->quota > 0 ? MIN(cores->allowed, cores->quota) : cores->allowed;
}

/* The scheduler shares cores out by thread, so more workers also win some from other programs. */
static double cores_won(const struct cores *cores, double workers) {
    double threads = workers * cores->ranks;
    double fair = cores->permitted * threads / (threads + cores->permitted - cores->free);
    return MAX(cores->usable, MIN(fair, own_cores(cores)));
}

static uint32_t enough_workers(const struct loader *loader, double unloaded, double usable) {
    /* A burst can always be shortened, but each further worker buys less. */
    double best = MAX(step_with(loader, unloaded, WORKERS_MAX, usable) - loader->resting_ns,
                      MAX(loader->resting_ns / 2, 1));
    double batch = loader->cpu_ns + loader->blocked_ns;
    double fit =
        usable / loader->cores.ranks * batch / MAX(loader->cpu_ns + loader->pool_cpu_ns, 1);
    return (uint32_t)MAX(MIN(MIN(ceil(HEADROOM * batch / best), round(fit)), WORKERS_MAX), 1);
}

static double hottest_share(const struct device_report *device) {
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    const struct upstream *upstream = &device->upstream;
    if (!device->workers)
        return (double)evidence->sites[0].ns / (double)MAX(evidence->ns, 1);
    return (double)(upstream->hottest[0].ns ? upstream->hottest[0].ns : upstream->library_ns) /
           (double)MAX(upstream->ns, 1);
}

double loader_step_after(const struct device_report *device, double unloaded) {
    const struct loader *loader = &device->loader;
    double step = report_step_ns(device);
    double workers = MAX(device->workers, 1);
    double wait = step - unloaded;
    switch (device->evidence[CAUSE_DATA_LOADING].remedy) {
    case REMEDY_USE_WORKERS:
    case REMEDY_MORE_WORKERS:
        return loader->is_measured
                   ? MIN(step_with(loader, unloaded, loader->advised_workers,
                                   cores_won(&loader->cores, loader->advised_workers)) +
                             loader->restart_ns,
                         step)
                   : unloaded;
    case REMEDY_UNSEEN_WORKERS:
        return unloaded;
    case REMEDY_PERSISTENT_WORKERS:
        return MAX(unloaded, step - loader->restart_ns);
    case REMEDY_RAISE_QUOTA:
        if (!device->workers)
            return MAX(unloaded, step * MIN(loader->cores.quota, 1));
        return step_with(loader, unloaded, workers, MIN(loader->cores.free, loader->cores.allowed));
    case REMEDY_WIDEN_AFFINITY: {
        struct cores all = loader->cores;
        all.allowed = all.permitted;
        all.usable = MIN(all.free, own_cores(&all));
        return step_with(loader, unloaded, workers, cores_won(&all, workers));
    }
    case REMEDY_FASTER_STORAGE: {
        struct loader local = *loader;
        local.blocked_ns -= local.storage_ns;
        local.cpu_ns -= local.reading_cpu_ns;
        local.cores.step_cpu_ns -= local.reading_cpu_ns;
        return device->workers ? step_with(&local, unloaded, workers, loader->cores.usable)
                               : MAX(unloaded, step - loader->storage_ns - loader->reading_cpu_ns);
    }
    case REMEDY_CHEAPER_SAMPLES: {
        struct loader cheaper = *loader;
        cheaper.cpu_ns *= 1 - hottest_share(device);
        cheaper.cores.step_cpu_ns -= loader->cpu_ns - cheaper.cpu_ns;
        return hottest_share(device) <= 0 ? 0
               : device->workers ? step_with(&cheaper, unloaded, workers, loader->cores.usable)
                                 : step - wait * hottest_share(device);
    }
    default:
        return 0;
    }
}

/* Where other programs leave no core spare, a job that is throttled would still win its share. */
bool loader_is_throttled(const struct device_report *device) {
    const struct cores *cores = &device->loader.cores;
    return cores->throttled_share >= THROTTLED_SHARE &&
           cores->quota <
               MIN(MAX(cores->free, cores_won(cores, MAX(device->workers, 1))), cores->allowed);
}

static bool is_confined(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    return device->workers && loader->allowed_cores &&

           loader->allowed_cores < loader->cores.permitted - 0.5 &&
           loader->cores.runnable > loader->allowed_cores &&
           loader->queued_ns >= CROWDED_SHARE * loader->busy_ns;
}

static bool is_mostly_pools(const struct loader *loader) {
    return loader->pool_cpu_ns + loader->pool_queued_ns >= loader->cpu_ns + loader->queued_ns;
}

static bool is_oversubscribed(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    double pool = loader->pool_cpu_ns + loader->pool_queued_ns;
    /* Cores that other programs take do not make the job's own threads too many. */
    double per_core = loader->cores.runnable / MAX(own_cores(&loader->cores), 1);
    bool has_pools = is_mostly_pools(loader);
    /* On many cores, a pool's surplus threads sleep at its barriers rather than queue. */
    if (has_pools && loader->pool_threads >= THREADS_PER_CORE * MAX(own_cores(&loader->cores), 1))
        return true;
    return loader->queued_ns + loader->pool_queued_ns >= CROWDED_SHARE * (loader->busy_ns + pool) &&
           per_core >= (has_pools ? POOL_THREADS_PER_CORE : THREADS_PER_CORE) &&
           (has_pools || device->workers);
}

static void decide(struct cause_evidence *evidence, enum detail detail, enum remedy remedy) {
    evidence->detail = detail;
    evidence->remedy = remedy;
}

static void diagnose_measured(struct device_report *device, double unloaded) {
    struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    struct loader *loader = &device->loader;
    double step = report_step_ns(device);
    /* Other programs count against the job only once they keep its loaders waiting. */
    uint32_t enough = enough_workers(loader, unloaded, own_cores(&loader->cores));
    double cores = loader->queued_ns >= CROWDED_SHARE * loader->busy_ns
                       ? cores_won(&loader->cores, enough)
                       : own_cores(&loader->cores);
    bool would_help =
        (enough > device->workers || loader_is_lock_bound(loader)) &&
        step - step_with(loader, unloaded, enough, cores) >= WORTHWHILE_SHARE * (step - unloaded);
    if (loader_is_throttled(device)) {
        decide(evidence, DETAIL_CPU_QUOTA, REMEDY_RAISE_QUOTA);
    } else if (is_confined(device)) {
        decide(evidence, DETAIL_CPU_AFFINITY, REMEDY_WIDEN_AFFINITY);
    } else if (is_oversubscribed(device)) {

        decide(evidence, DETAIL_OVERSUBSCRIPTION,
               is_mostly_pools(loader) ? REMEDY_FEWER_THREADS : REMEDY_CHEAPER_SAMPLES);
    } else if (device->workers && loader->busy_share < SATURATED_SHARE && loader->resting_ns <= 0) {
        decide(evidence, DETAIL_NONE, REMEDY_STEADIER_SUPPLY);
    } else if ((loader->storage_ns + loader->reading_cpu_ns) * 2 >=
               loader->busy_ns - loader->queued_ns) {
        decide(evidence, DETAIL_SLOW_STORAGE, REMEDY_FASTER_STORAGE);
    } else if (!device->workers) {
        decide(evidence, DETAIL_IN_TRAINING_THREAD,
               would_help ? REMEDY_USE_WORKERS : REMEDY_CHEAPER_SAMPLES);
    } else {
        decide(evidence, would_help ? DETAIL_TOO_FEW_WORKERS : DETAIL_NONE,
               would_help ? REMEDY_MORE_WORKERS : REMEDY_CHEAPER_SAMPLES);
    }
    bool adds_workers =
        evidence->remedy == REMEDY_USE_WORKERS || evidence->remedy == REMEDY_MORE_WORKERS;
    loader->advised_workers = adds_workers ? enough : 0;
}

double loader_diagnose(struct device_report *device, const struct loading_case *loading) {
    struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    struct loader *loader = &device->loader;
    double waiting = (double)evidence->ns / report_steps(device);
    /* Without a replay, the ledger's figure is still good enough to choose a remedy by. */
    double unloaded =
        loading->unloaded_ns > 0 ? loading->unloaded_ns : MAX(report_step_ns(device) - waiting, 1);
    loader->restart_ns = restart_time(device);
    if (loader->restart_ns * 2 > waiting) {
        decide(evidence, DETAIL_WORKER_RESTART, REMEDY_PERSISTENT_WORKERS);
    } else if (loader->is_measured) {
        diagnose_measured(device, unloaded);
    } else if (evidence->loading == LOADING_IN_TRAINING_THREAD) {
        decide(evidence, DETAIL_IN_TRAINING_THREAD, REMEDY_USE_WORKERS);
        loader->busy_ns = MAX(loading->host_ns, waiting);
        loader->advised_workers =
            device->has_steps
                ? (uint32_t)MIN(ceil(HEADROOM * loader->busy_ns / unloaded), WORKERS_MAX)
                : 0;
    } else {
        decide(evidence, DETAIL_NONE, REMEDY_UNSEEN_WORKERS);
    }
    return loading->unloaded_ns > 0 ? loader_step_after(device, unloaded) : 0;
}
