#include "diagnose/loading/worker_model.h"
#include "diagnose/loading/loading_time.h"
#include "diagnose/settings.h"

#include <math.h>

/* Runnable threads for each core: of a library's pools, and of any kind. */
#define POOL_THREADS_PER_CORE 1.5
#define THREADS_PER_CORE 2.5
/* Workers that mostly sleep still take memory, and PyTorch warns of more than there are cores. */
#define WORKERS_PER_CORE 2
/* More workers are advised only if they would remove this part of the wait. */
#define WORTHWHILE_SHARE 0.25

/* In nanoseconds, as docs/internals/predictions.md gives them. PyTorch hands each tensor over in
 * shared memory of its own, whose descriptor takes a connection and a handshake. */
#define SENDING_PER_TENSOR 300e3
#define TAKING_PER_TENSOR 400e3
#define SENDING_PER_BYTE 0.8
#define TAKING_PER_BYTE 0.2
/* To stop a loader's workers and fork new ones. */
#define RESTART 80e6
/* Further uploads are unlikely to be a batch's. */
#define TENSORS_MAX 32

double step_with(const struct loader *loader, double unloaded, double workers, double cores) {
    return MAX(unloaded,
               loader->resting_ns + MAX((loader->cpu_ns + loader->blocked_ns) / workers,
                                        loader->cores.step_cpu_ns * loader->cores.ranks / cores));
}

double own_cores(const struct cores *cores) {
    return cores->quota > 0 ? MIN(cores->allowed, cores->quota) : cores->allowed;
}

double cores_won(const struct cores *cores, double workers) {
    double threads = workers * cores->ranks;
    double fair = cores->permitted * threads / (threads + cores->permitted - cores->free);
    return MAX(cores->usable, MIN(fair, own_cores(cores)));
}

static bool is_in_process(const struct device_report *device) {
    return !device->workers || device->loader.are_threads;
}

bool threads_will_do(const struct loader *loader) {
    return loader->are_threads && loader->blocked_ns > loader->cpu_ns &&
           !loader_is_lock_bound(loader);
}

/* The tensors that a step uploads stand for those of its batches. */
struct handover added_handover(const struct device_report *device) {
    const struct amount *uploads = &report_period(device)->uploads.all;
    if (!is_in_process(device) || threads_will_do(&device->loader))
        return (struct handover){0};
    double tensors = MIN((double)uploads->count / report_steps(device), TENSORS_MAX);
    double bytes = (double)uploads->bytes / report_steps(device);
    return (struct handover){tensors * SENDING_PER_TENSOR + bytes * SENDING_PER_BYTE,
                             tensors * TAKING_PER_TENSOR + bytes * TAKING_PER_BYTE};
}

/* A worker runs its libraries in one thread, so the training thread's pools do not come along. */
static struct loader moved_to_workers(const struct device_report *device) {
    struct loader loader = device->loader;
    struct handover handover = added_handover(device);
    loader.cpu_ns += handover.sending_ns;
    loader.cores.step_cpu_ns += handover.sending_ns + handover.taking_ns;
    loader.pool_cpu_ns = device->workers ? loader.pool_cpu_ns : 0;
    return loader;
}

/* For each step, what starting the workers anew for each pass costs, or would. */
static double restart_cost(const struct device_report *device) {
    return device->workers ? device->loader.restart_ns : device->loader.passes * RESTART;
}

static bool restarts_matter(const struct device_report *device, double step) {
    return restart_cost(device) >= FINDING_SHARE * step;
}

/* With workers that persist. */
static double step_in_workers(const struct device_report *device, double unloaded, uint32_t workers,
                              double cores) {
    struct loader loader = moved_to_workers(device);
    double loop = unloaded + added_handover(device).taking_ns;
    double step = step_with(&loader, loop, workers, cores);
    if (device->workers)
        return step;
    /* In each pass, the loop waits for the first batch, or the workers for it to use the last. */
    double ends = MIN(loader.cpu_ns + loader.blocked_ns, loop * workers) * loader.passes;
    /* Only training has a warm-up for the first start to fall in. */
    return step + ends + (device->phase == PHASE_TRAINING ? 0 : RESTART / 2 / report_steps(device));
}

static uint32_t enough_workers(const struct device_report *device, double unloaded, double usable) {
    struct loader loader = moved_to_workers(device);
    unloaded += added_handover(device).taking_ns;
    /* A burst can always be shortened, but each further worker buys less. */
    double best = MAX(step_with(&loader, unloaded, WORKERS_MAX, usable) - loader.resting_ns,
                      MAX(loader.resting_ns / 2, 1));
    double batch = loader.cpu_ns + loader.blocked_ns;
    double fit = usable / loader.cores.ranks * batch / MAX(loader.cpu_ns + loader.pool_cpu_ns, 1);
    /* Any more would have no batch to load. */
    fit =
        device->phase == PHASE_EVALUATION && loader.passes > 0 ? MIN(fit, 1 / loader.passes) : fit;
    if (!threads_will_do(&loader))
        fit =
            MIN(fit, WORKERS_PER_CORE * MAX(usable / loader.cores.ranks, MAX(device->workers, 2)));
    return (uint32_t)MAX(MIN(MIN(ceil(HEADROOM * batch / best), round(fit)), WORKERS_MAX), 1);
}

/* Without a replay, the ledger's figure is still good enough to choose a fix by. */
double unloaded_step(const struct evidence *evidence) {
    double replayed = evidence->idle->removal.step_ns;
    double waiting = (double)evidence->idle->ns / evidence->steps;
    return replayed > 0 ? replayed : MAX(report_step_ns(evidence->device) - waiting, 1);
}

uint32_t advised_workers(const struct evidence *evidence) {
    const struct loader *loader = &evidence->device->loader;
    double step = report_step_ns(evidence->device);
    double unloaded = unloaded_step(evidence);
    /* Other programs count against the job only once they keep its loaders waiting. */
    uint32_t enough = enough_workers(evidence->device, unloaded, own_cores(&loader->cores));
    double cores = loader->queued_ns >= CROWDED_SHARE * loader->busy_ns
                       ? cores_won(&loader->cores, enough)
                       : own_cores(&loader->cores);
    bool would_help = (enough > evidence->device->workers || loader_is_lock_bound(loader)) &&
                      step - step_in_workers(evidence->device, unloaded, enough, cores) >=
                          WORTHWHILE_SHARE * (step - unloaded);
    return would_help ? enough : 0;
}

bool passes_are_too_short(const struct evidence *evidence) {
    struct device_report endless = *evidence->device;
    struct evidence longer = *evidence;
    endless.loader.passes = 0;
    endless.phase = PHASE_TRAINING;
    longer.device = &endless;
    return !advised_workers(evidence) && advised_workers(&longer);
}

double step_with_advised_workers(const struct evidence *evidence, double unloaded) {
    const struct loader *loader = &evidence->device->loader;
    uint32_t workers = advised_workers(evidence);
    double step =
        step_in_workers(evidence->device, unloaded, workers, cores_won(&loader->cores, workers));
    return MIN(step + (should_persist(evidence) ? 0 : restart_cost(evidence->device)),
               report_step_ns(evidence->device));
}

bool can_persist(const struct evidence *evidence) {
    return has_data_loader(evidence->device) && setting_name(evidence, KNOB_PERSISTENT_WORKERS) &&
           !setting_is_as_advised(evidence, KNOB_PERSISTENT_WORKERS);
}

bool should_persist(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    uint32_t workers = device->loader.is_measured ? advised_workers(evidence) : 0;
    return workers && can_persist(evidence) &&
           restarts_matter(device, step_in_workers(device, unloaded_step(evidence), workers,
                                                   cores_won(&device->loader.cores, workers)));
}

bool is_mostly_pools(const struct loader *loader) {
    return loader->pool_cpu_ns + loader->pool_queued_ns >= loader->cpu_ns + loader->queued_ns;
}

bool is_oversubscribed(const struct device_report *device) {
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
