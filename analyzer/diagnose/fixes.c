/* Each finding's one change and its risk, and what it would buy. */
#include "diagnose/writing.h"
#include "util/text.h"

#define NO_GAIN 1.005

static const char *const USUAL_FIXES[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = "",
    [CAUSE_DATA_LOADING] = TR_LATER(
        "load batches ahead of the loop, in enough workers and from fast storage; record that part "
        "of the job again to learn which is lacking. Risk: workers take memory."),
    [CAUSE_TRANSFER] =
        TR_LATER("make this copy less often, along with the logging or saving that it is "
                 "for. Risk: less detail is kept."),
    [CAUSE_LOGGING] =
        TR_LATER("log less: once every N steps, with the lines joined into one write. Risk: "
                 "less detail in the log."),
    [CAUSE_CHECKPOINT] = TR_LATER("save less often. Risk: more work is lost in a crash."),
    [CAUSE_SYNC] =
        TR_LATER("keep values on the GPU and read them back once every N steps, unless the loop "
                 "needs them to go on. Risk: errors and NaNs show up later."),
    [CAUSE_LAUNCH] = TR_LATER(
        "launch the step as a CUDA graph, or with torch.compile(mode=\"reduce-overhead\"). Risk: "
        "graphs need fixed shapes and no read-backs inside them, and take more memory."),
    [CAUSE_ALLOCATION] = TR_LATER(
        "reuse buffers, and drop any empty_cache() in the loop. Risk: higher peak memory."),
    [CAUSE_COMPILE] =
        TR_LATER("keep input shapes and constants to a few fixed values, so that compiled "
                 "kernels are reused. Risk: padding wastes some compute."),
    [CAUSE_HOST_COMPUTE] =
        TR_LATER("take this work out of the loop, or do it only once every N steps. "
                 "Risk: its results are coarser, or lag."),
    [CAUSE_HOST_WAIT] =
        TR_LATER("remove the wait, or move it to a thread that the loop does not wait for. "
                 "Risk: whatever it waited for is no longer in step with the loop."),
    [CAUSE_GC] =
        TR_LATER("call gc.freeze() after start-up, and drop any gc.collect() in the loop or run it "
                 "once every N steps. Risk: reference cycles hold memory for longer."),
    [CAUSE_PEER_WAIT] =
        TR_LATER("overlap the exchange with kernels, through non-blocking calls; if it is "
                 "slow because another rank is late, fix that one. Risk: buffers must stay "
                 "untouched until each exchange ends."),
    [CAUSE_PROFILER] = TR_LATER("none is needed in the job, which does not pay this when it runs "
                                "unprofiled. Trace fewer things for a truer picture."),
};

/* Those that need no figures. */
static const char *const REMEDIES[REMEDY_COUNT] = {
    [REMEDY_STEADIER_SUPPLY] = TR_LATER(
        "even out the supply: a higher prefetch_factor or longer epochs if batches come in bursts, "
        "smaller batches in bytes if handing them over is slow. Risk: queued batches take memory."),
    [REMEDY_FASTER_STORAGE] = TR_LATER(
        "copy the data to a local disk or into memory before training, packed into a few large "
        "files. Risk: the copy takes space, and a cache can exhaust memory."),
    [REMEDY_PERSISTENT_WORKERS] = TR_LATER(
        "keep the workers between epochs (for a DataLoader, persistent_workers=True). Risk: random "
        "streams change, and workers miss changes made to the dataset between epochs."),
    [REMEDY_FEWER_THREADS] = TR_LATER(
        "give each loader one thread: torch.set_num_threads(1) and cv2.setNumThreads(0) where it "
        "starts, and OMP_NUM_THREADS=1. Risk: other CPU work that used those threads slows down."),
    [REMEDY_OVERLAP_COPIES] = TR_LATER(
        "copy from pinned memory on a second stream, a step ahead and without blocking (in "
        "PyTorch, non_blocking=True), so that kernels run meanwhile. Risk: pinned memory cannot be "
        "swapped, and a second batch takes GPU memory."),
    [REMEDY_KEEP_ON_DEVICE] = TR_LATER(
        "copy less, by keeping this data on the GPU: the copies take longer than the rest of the "
        "step, so overlap cannot hide them. Risk: more GPU memory."),
    [REMEDY_MERGE_CHECKS] = TR_LATER(
        "the loop branches on these values, so combine them on the GPU and read one result back in "
        "each step. Risk: the check no longer says which value failed."),
    [REMEDY_DECIDE_ON_DEVICE] = TR_LATER(
        "the loop branches on this value, so the sync cannot just be dropped. Decide on the GPU "
        "instead (torch.where, or a fused optimizer under GradScaler), or check once every N "
        "steps. Risk: a bad step is caught later."),
    [REMEDY_FIXED_SHAPES] =
        TR_LATER("the host needs this result to go on, so the sync cannot just be "
                 "dropped. Keep the work on the GPU, with masks of a fixed shape in "
                 "place of selections. Risk: masked elements are computed too."),
    [REMEDY_ASYNCHRONOUS_LAUNCHES] =
        TR_LATER("unset CUDA_LAUNCH_BLOCKING, which makes each launch wait for "
                 "its kernel. Risk: errors are reported at a later line."),
    [REMEDY_LARGER_BATCH] = TR_LATER(
        "the launches are graphs already, so put more work in each: a larger batch, or several "
        "steps in one graph. Risk: a larger batch changes training."),
};

bool advice_output_is_blocked(const struct cause_evidence *evidence) {
    return evidence->place && evidence->stalled_ns * 2 > evidence->ns &&
           (evidence->place[0] != '/' || starts_with(evidence->place, "/dev/"));
}

double advice_batch_room(const struct device_report *device) {
    const struct period_summary *period = report_period(device);
    return (double)(period->busy_ns + device->evidence[CAUSE_LAUNCH].ns) /
           (double)MAX(period->busy_ns, 1);
}

static const char *logging_fix(const struct device_report *device) {
    const struct cause_evidence *evidence = &device->evidence[CAUSE_LOGGING];
    if (advice_writes_unnamed_files(device, CAUSE_LOGGING))
        return tr("write less often or in a binary form. Risk: output is coarser.");
    if (evidence->fsync_ns * 2 > evidence->ns)
        return tr(
            "drop the fsync, or do it once every N steps. Risk: a power failure loses the last "
            "lines.");
    if (advice_output_is_blocked(evidence))
        return tr(
            "write this output once every N steps, or to a file, so that a slow reader cannot "
            "hold up the loop. Risk: less is seen as it happens.");
    if (evidence->lock_ns * 2 > evidence->ns)
        return tr(
            "give the logging thread less to do, by logging once every N steps: a thread cannot "
            "run Python beside the loop. Risk: less detail in the log.");
    const char *own = library_words(evidence->library).logging_fix;
    return own && evidence->library_ns * 2 > evidence->ns ? tr(own) : NULL;
}

/* NULL where the cause's usual fix will do. */
static const char *special_fix(const struct device_report *device, enum cause cause) {
    const struct cause_evidence *evidence = &device->evidence[cause];
    if (evidence->remedy == REMEDY_UNSEEN_WORKERS)
        return device->trace
                   ? tr("add workers if cores and disk are free, else do less in each: for "
                        "example, "
                        "decode samples once beforehand. This trace does not show the workers; "
                        "'gpuwhy run' does. Risk: each worker needs a core and memory.")
                   : tr("add workers if cores and disk are free, which this recording does not "
                        "show; "
                        "else do less in each. Risk: each worker needs a core and memory.");
    if (evidence->remedy)
        return REMEDIES[evidence->remedy] ? tr(REMEDIES[evidence->remedy]) : NULL;
    if (cause == CAUSE_LOGGING)
        return logging_fix(device);
    if (cause == CAUSE_SYNC && evidence->after_upload_ns * 3 > evidence->ns * 2)
        return tr(
            "make these tensors on the GPU or once before the loop, or send them from pinned "
            "memory with non_blocking=True. Risk: pinned memory must stay untouched until its "
            "copy ends.");
    if (advice_waits_for_other_gpu(device, cause))
        return tr(
            "share the work more evenly, or split each batch so that the GPUs work at the same "
            "time; else do without this one. Risk: smaller pieces run less efficiently.");
    if (cause == CAUSE_HOST_WAIT && evidence->lock_ns * 2 > evidence->ns)
        return tr("move that thread's work to another process, or run it far less often. Risk: its "
                  "data has to be sent there.");
    if (evidence->core_ns * 3 > evidence->ns &&
        (evidence->sleeping_ns + evidence->socket_ns) * 3 < evidence->ns)
        return tr("leave the training thread a core: run fewer workers, threads or other programs "
                  "beside it. Risk: whatever gives way gets slower.");
    return NULL;
}

static char *workers_fix(const struct device_report *device) {
    const struct loader *loader = &device->loader;
    uint32_t count = loader->advised_workers;
    if (!count)
        return format_text(
            tr("load batches in worker processes, ahead of the loop (for a DataLoader, set "
               "num_workers). Risk: each worker needs a free core, and random streams change."));
    bool threads_will_do =
        loader->are_threads && loader->blocked_ns > loader->cpu_ns && !loader_is_lock_bound(loader);
    struct label workers =
        quantity_label(count, threads_will_do ? NOUN_THREAD : NOUN_WORKER_PROCESS);
    return format_text(
        loader->is_measured
            ? tr("load batches in %s, ahead of the loop (for a DataLoader, set num_workers=%u). "
                 "Risk: each needs memory, random streams change, and an IterableDataset repeats "
                 "its samples unless it splits them among the workers.")
            : tr("load batches in %s, ahead of the loop (for a DataLoader, set num_workers=%u). "
                 "Risk: each needs a free core and memory, random streams change, and an "
                 "IterableDataset repeats its samples unless it splits them among the workers."),
        workers.text, count);
}

static char *cheaper_samples_fix(const struct device_report *device) {
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    const struct upstream *upstream = &device->upstream;
    struct site site = device->workers ? upstream->hottest[0].site : evidence->sites[0].site;
    enum library library = device->workers ? upstream->library : evidence->library;
    bool stands_out = device->workers ? upstream->library_ns * 4 > upstream->ns
                                      : evidence->library_ns * 4 > evidence->ns;
    const char *on_gpu = stands_out && library_words(library).on_gpu
                             ? tr(library_words(library).on_gpu)
                             : tr(", or on the GPU for whole batches");
    struct label work = site.file ? format_label(tr("the work %s"), place_label(site).text)
                        : library ? format_label(tr("the work of %s"), library_label(library))
                                  : format_label("%s", tr("the work of loading"));
    return format_text(tr("make each sample cheaper: do %s once beforehand%s. Risk: prepared data "
                          "takes space, and is the same in each epoch."),
                       work.text, on_gpu);
}

char *advice_fix(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    const struct cores *cores = &device->loader.cores;
    switch (device->evidence[cause].remedy) {
    case REMEDY_USE_WORKERS:
    case REMEDY_MORE_WORKERS:
        return workers_fix(device);
    case REMEDY_CHEAPER_SAMPLES:
        return cheaper_samples_fix(device);
    case REMEDY_WIDEN_AFFINITY:
        return format_text(
            tr("let the workers use all %.0f cores: %s. Risk: on a shared machine, the other cores "
               "may be meant for other jobs."),
            cores->permitted,
            cores->allowed > device->loader.allowed_cores
                ? tr("where each starts (worker_init_fn), call os.sched_setaffinity(0, "
                     "range(os.cpu_count()))")
                : tr("drop the taskset, numactl or OMP_PROC_BIND that binds the job, or call "
                     "os.sched_setaffinity(0, range(os.cpu_count())) where each starts"));
    case REMEDY_RAISE_QUOTA:
        return format_text(
            tr("raise the CPU quota from %s to %.0f (docker run --cpus, or the pod's CPU limit). "
               "Risk: the cores may cost more, or be taken from other jobs."),
            quantity_label(cores->quota, NOUN_CORE).text,
            MIN(cores->allowed, MAX(device->workers + 1.0, cores->quota + 1)));
    default: {
        const char *special = special_fix(device, cause);
        return format_text("%s", special ? special : tr(USUAL_FIXES[cause]));
    }
    }
}

static struct label gain_label(const struct device_report *device, double speedup) {
    double step = report_step_ns(device);
    struct label now = duration_label(step);
    struct label then = duration_label(step / speedup);
    struct label factor = factor_label(speedup);
    return device->has_steps
               ? format_label(tr("%s -> %s per %s (%s)"), now.text, then.text,
                              advice_step_word(device), factor.text)
               : format_label(tr("%s -> %s in all (%s)"), now.text, then.text, factor.text);
}

char *advice_other_fix(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    const struct cause_evidence *evidence = &device->evidence[cause];
    if (!(evidence->speedup_without_sync > 0))
        return NULL;
    return format_text(tr("drop the sync %s, by reading its value a step later, so that this runs "
                          "while the GPU works. Predicted: %s. Risk: the value lags a step."),
                       place_label(evidence->exposing_sync).text,
                       gain_label(device, evidence->speedup_without_sync).text);
}

static const char *proviso(const struct device_report *device, enum cause cause) {
    if (cause == CAUSE_DATA_LOADING && !device->loader.is_measured)
        return tr(", if cores and disk keep up");
    if (device->exchange.lateness)
        return tr(", until another rank is the last");
    if (report_has_collectives(device))
        return tr(", if the other ranks keep up");
    return cause == CAUSE_LAUNCH ? tr(", roughly: recording distorts short launches") : "";
}

char *advice_prediction(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    const struct cause_evidence *evidence = &device->evidence[cause];
    if (evidence->predicted_speedup > 0 && evidence->predicted_speedup < NO_GAIN)
        return format_text(
            tr("Predicted: no gain by itself, since another wait would take its place."));
    if (evidence->predicted_speedup > 0)
        return format_text(tr("Predicted: %s%s"),
                           gain_label(device, evidence->predicted_speedup).text,
                           proviso(device, cause));
    if (device->recent)
        return format_text(tr("No prediction: the events that show this were dropped."));
    if (device->is_estimated)
        return format_text(tr("No prediction: that takes measured device times."));
    if (device->replay.lacks_work)
        return format_text(
            tr("No prediction: too much of the GPU's work, or of its launches, is not on record."));
    if (!device->replay.is_sound && device->replay.error == 0)
        return format_text(tr("No prediction: there are no kernels to replay."));
    if (!device->replay.is_sound)
        return format_text(tr("No prediction: a replay of the run as it is misses its time by %s."),
                           percent_label(MAX(device->replay.error, -device->replay.error), 1).text);
    if (evidence->remedy == REMEDY_FEWER_THREADS)
        return format_text(
            tr("No prediction: the threads' work cannot be told from their spinning."));
    return format_text(tr("No prediction: the gain depends on code that has not run yet."));
}
