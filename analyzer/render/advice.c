#include "render/advice.h"

static const struct {
    const char *label;
    const char *headline;
    const char *fix;
} WORDS[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unexplained", "", ""},
    [CAUSE_DATA_LOADING] = {"loading data", "It waits for the next batch.",
                            "prepare batches ahead of the loop, in other processes. Risk: each "
                            "needs a core and memory of its own."},
    [CAUSE_TRANSFER] =
        {"host-device copies", "It waits for copies between host and device.",
         "copy less, by keeping data on the GPU or sending a smaller type, or "
         "send the next data early, on another stream, while kernels run. Risk: more GPU memory."},
    [CAUSE_LOGGING] = {"logging", "It waits while the job writes logs.",
                       "log less: once every N steps, with the lines joined into one write. "
                       "Risk: less detail in the log."},
    [CAUSE_CHECKPOINT] = {"saving state", "It waits while the job saves state.",
                          "save less often. Risk: more work is lost in a crash."},
    [CAUSE_SYNC] = {"syncs and read-backs", "It runs dry after each sync or read-back.",
                    "keep values on the GPU and read them back once every N steps, unless the "
                    "loop needs them to go on. Risk: errors and NaNs show up later."},
    [CAUSE_LAUNCH] = {"gaps between launches", "It finishes kernels faster than they are launched.",
                      "launch fewer, larger kernels: a larger batch, torch.compile or CUDA "
                      "graphs. Risk: a larger batch changes training; graphs need fixed shapes."},
    [CAUSE_ALLOCATION] = {"allocating memory", "It waits while memory is allocated and freed.",
                          "reuse buffers, and drop any empty_cache() in the loop. Risk: higher "
                          "peak memory."},
    [CAUSE_COMPILE] = {"compiling", "It waits while kernels are compiled or loaded.",
                       "keep input shapes to a few fixed sizes, so that compiled kernels are "
                       "reused. Risk: padding wastes some compute."},
    [CAUSE_HOST_COMPUTE] = {"other CPU work", "It waits while the CPU computes.",
                            "take this work out of the loop, do it less often, or do it before "
                            "the step's first sync, while the GPU is still busy. Risk: its "
                            "results may lag a step."},
    [CAUSE_HOST_WAIT] = {"sleeps and other waits", "It waits while the host sleeps or is blocked.",
                         "remove the wait, or move it to a thread that the loop does not wait "
                         "for. Risk: whatever it waited for is no longer in step with the loop."},
    [CAUSE_GC] = {"garbage collection", "It waits while Python collects garbage.",
                  "call gc.freeze() after start-up, or gc.disable() with a gc.collect() every N "
                  "steps. Risk: reference cycles hold memory for longer."},
    [CAUSE_PEER_WAIT] = {"waiting for other ranks",
                         "It waits while the host exchanges data with other ranks.",
                         "overlap the exchange with kernels, through non-blocking calls; if it is "
                         "slow because another rank is late, fix that one. Risk: buffers must stay "
                         "untouched until each exchange ends."},
    [CAUSE_PROFILER] = {"the profiler", "It waits for the profiler that made this trace.",
                        "none is needed in the job, which does not pay this when it runs "
                        "unprofiled. Trace fewer things for a truer picture."},
};

static bool loads_in(const struct device_report *device, enum cause cause, enum loading where) {
    return cause == CAUSE_DATA_LOADING && device->evidence[cause].loading == where;
}

static bool is_mostly_pageable(const struct period_summary *period) {
    return period->uploads.pageable_bytes + period->downloads.pageable_bytes >
           (period->uploads.all.bytes + period->downloads.all.bytes) / 2;
}

/* A trace without file names cannot tell a log from results or a checkpoint. */
static bool writes_unnamed_files(const struct device_report *device, enum cause cause) {
    return cause == CAUSE_LOGGING && device->evidence[cause].has_unnamed_files;
}

static bool waits_for_other_gpu(const struct device_report *device, enum cause cause) {
    return device->evidence[cause].other_gpu_ns > device->evidence[cause].ns / 2;
}

const char *advice_step_word(const struct device_report *device) {
    return device->basis == BASIS_REPEAT ? "repeat" : "step";
}

const char *advice_cause_label(const struct device_report *device, enum cause cause) {
    if (writes_unnamed_files(device, cause))
        return "writing output";
    if (waits_for_other_gpu(device, cause))
        return "waiting for another GPU";
    return loads_in(device, cause, LOADING_IN_WORKERS) ? "waiting for a batch" : WORDS[cause].label;
}

const char *advice_headline(const struct device_report *device, enum cause cause) {
    if (loads_in(device, cause, LOADING_IN_TRAINING_THREAD))
        return "It waits while the training thread loads each batch.";
    if (loads_in(device, cause, LOADING_IN_WORKERS))
        return "It waits for batches from the loader's workers.";
    if (loads_in(device, cause, LOADING_WORKER_RESTART))
        return "It waits while the loader's workers are restarted.";
    if (writes_unnamed_files(device, cause))
        return "It waits while the job formats and writes output.";
    if (waits_for_other_gpu(device, cause))
        return "It waits while another of the process's GPUs works.";
    return WORDS[cause].headline;
}

const char *advice_fix(const struct device_report *device, enum cause cause) {
    const struct evidence *evidence = &device->evidence[cause];
    if (loads_in(device, cause, LOADING_IN_TRAINING_THREAD))
        return "load batches in worker processes, ahead of the loop (for a DataLoader, set "
               "num_workers). Risk: each worker needs a free core, and random streams change.";
    if (loads_in(device, cause, LOADING_IN_WORKERS) && device->trace)
        return "add workers if cores and disk are free, else do less in each: for example, decode "
               "samples once beforehand. This trace does not show the workers; 'gpuwhy run' does. "
               "Risk: each worker needs a core and memory.";
    if (writes_unnamed_files(device, cause))
        return "write less often or in a binary form, or queue the next kernels first, so that "
               "they run meanwhile. Risk: output is coarser, or comes later.";
    if (loads_in(device, cause, LOADING_IN_WORKERS))
        return "do less in the workers, starting with their hottest line: for example, decode "
               "samples once beforehand. "
               "More workers help only if cores and disk are free. Risk: prepared data takes "
               "space.";
    if (loads_in(device, cause, LOADING_WORKER_RESTART))
        return "pass persistent_workers=True to the DataLoader. Risk: random streams change, and "
               "workers miss changes made to the dataset between epochs.";
    if (cause == CAUSE_TRANSFER && is_mostly_pageable(report_period(device)))
        return "copy less, by keeping unchanged data on the GPU; send the rest from pinned memory "
               "on a second stream, without blocking (in PyTorch, non_blocking=True). Risk: pinned "
               "memory cannot be swapped.";
    if (cause == CAUSE_SYNC && evidence->after_upload_ns * 3 > evidence->ns * 2)
        return "make these tensors on the GPU or once before the loop, or send them from pinned "
               "memory with non_blocking=True. Risk: pinned memory must stay untouched until its "
               "copy ends.";
    if (cause == CAUSE_LOGGING && evidence->fsync_ns * 2 > evidence->ns)
        return "drop the fsync, or do it once every N steps. Risk: a power failure loses the "
               "last lines.";
    if (waits_for_other_gpu(device, cause))
        return "share the work more evenly, or split each batch so that the GPUs work at the same "
               "time; else do without this one. Risk: smaller pieces run less efficiently.";
    return WORDS[cause].fix;
}
