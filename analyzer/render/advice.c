#include "render/advice.h"

#include "render/units.h"

/* A part of a cause smaller than this is not worth a sentence. */
#define MENTION_SHARE 0.05

static const struct {
    const char *label;
    const char *headline;
    const char *fix;
} WORDS[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unexplained", "", ""},
    [CAUSE_DATA_LOADING] = {"loading data", "It waits for the next batch.",
                            "prepare batches ahead of the loop, in other processes. Risk: each "
                            "needs a core and memory of its own."},
    [CAUSE_TRANSFER] = {"host-device copies", "It waits for copies between host and device.",
                        "copy less, by keeping data on the GPU or sending a smaller type, or "
                        "copy on a second stream while kernels run. Risk: more GPU memory."},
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
};

static bool loads_in(const struct device_report *device, enum cause cause, enum loading where) {
    return cause == CAUSE_DATA_LOADING && device->evidence[cause].loading == where;
}

static bool is_mostly_pageable(const struct period_summary *period) {
    return period->uploads.pageable_bytes + period->downloads.pageable_bytes >
           (period->uploads.all.bytes + period->downloads.all.bytes) / 2;
}

const char *advice_cause_label(const struct device_report *device, enum cause cause) {
    return loads_in(device, cause, LOADING_IN_WORKERS) ? "waiting for a batch" : WORDS[cause].label;
}

const char *advice_headline(const struct device_report *device, enum cause cause) {
    if (loads_in(device, cause, LOADING_IN_TRAINING_THREAD))
        return "It waits while the training thread loads each batch.";
    if (loads_in(device, cause, LOADING_IN_WORKERS))
        return "It waits for batches from the loader's workers.";
    if (loads_in(device, cause, LOADING_WORKER_RESTART))
        return "It waits while the loader's workers are restarted.";
    return WORDS[cause].headline;
}

const char *advice_fix(const struct device_report *device, enum cause cause) {
    const struct evidence *evidence = &device->evidence[cause];
    if (loads_in(device, cause, LOADING_IN_TRAINING_THREAD))
        return "load batches in worker processes, ahead of the loop (for a DataLoader, set "
               "num_workers). Risk: each worker needs a free core, and random streams change.";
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
               "with non_blocking=True on a second stream. Risk: pinned memory cannot be swapped.";
    if (cause == CAUSE_LOGGING && evidence->fsync_ns * 2 > evidence->ns)
        return "drop the fsync, or do it once every N steps. Risk: a power failure loses the "
               "last lines.";
    return WORDS[cause].fix;
}

struct writing {
    sentences list;
    const struct device_report *device;
    const struct evidence *evidence;
    double steps;
};

#define SAY(writing, ...) VEC_PUSH(&(writing)->list, format_text(__VA_ARGS__))

static struct label per_step(const struct writing *writing, int64_t ns) {
    return duration_label((double)ns / writing->steps);
}

static bool matters(const struct writing *writing, int64_t ns) {
    return ns > 0 && (double)ns >= MENTION_SHARE * (double)writing->evidence->ns;
}

static void describe_sites(struct writing *writing) {
    const struct evidence *evidence = writing->evidence;
    for (size_t i = 0; i < TOP_SITES && evidence->sites[i].site.file; i++) {
        const struct site_time *at = &evidence->sites[i];
        if (i == 0 || matters(writing, at->ns))
            SAY(writing, "%s of each step is at %s%s%s.", per_step(writing, at->ns).text,
                site_label(at->site).text, at->site.line ? ", in " : "",
                at->site.line ? at->site.function : "");
    }
    if (evidence->entry.file)
        SAY(writing, "The loop gets there from %s.", site_label(evidence->entry).text);
    if (matters(writing, evidence->inferred_ns) && evidence->inferred_from.file &&
        evidence->inferred_to.file)
        SAY(writing,
            "%s of each step is unsampled CPU time, most of it after the call at %s and "
            "before the one at %s.",
            per_step(writing, evidence->inferred_ns).text, site_label(evidence->inferred_from).text,
            site_label(evidence->inferred_to).text);
}

static void describe_host_time(struct writing *writing, const char *operation,
                               const char *preposition) {
    const struct evidence *evidence = writing->evidence;
    if (evidence->io.count && evidence->place)
        SAY(writing, "Each step spends %s on %s (%s) %s %s%s.",
            per_step(writing, evidence->io.ns).text,
            count_label((double)evidence->io.count / writing->steps, operation).text,
            bytes_label((double)evidence->io.bytes / writing->steps).text, preposition,
            evidence->place[0] == '/' ? evidence->place : "a pipe or socket",
            evidence->has_other_places ? " and others" : "");
    const struct {
        int64_t ns;
        const char *what;
    } parts[] = {{evidence->cpu_ns, "CPU work"},
                 {evidence->fsync_ns, "fsync"},
                 {evidence->sleeping_ns, "sleeping"},
                 {evidence->waiting_ns, "spent blocked on another thread, process or host"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (matters(writing, parts[i].ns))
            SAY(writing, "%s of the time is %s.",
                percent_label((double)parts[i].ns, (double)evidence->ns).text, parts[i].what);
}

static void describe_upstream(struct writing *writing) {
    const struct upstream *upstream = &writing->device->upstream;
    if (upstream->ns * 2 < writing->evidence->ns)
        return;
    if (matters(writing, upstream->hottest.ns))
        SAY(writing, "Meanwhile the late worker spends %s of its time at %s, in %s.",
            percent_label((double)upstream->hottest.ns, (double)upstream->ns).text,
            site_label(upstream->hottest.site).text, upstream->hottest.site.function);
    SAY(writing, "Read calls take %s of that worker's time.",
        percent_label((double)upstream->reading_ns, (double)upstream->ns).text);
}

static void describe_traffic(struct writing *writing, const char *verb,
                             const struct traffic *traffic) {
    if (!matters(writing, traffic->all.ns))
        return;
    double bytes = (double)traffic->all.bytes;
    SAY(writing, "Each step %s %s at %s/s; %s of it is pageable memory.", verb,
        bytes_label(bytes / writing->steps).text,
        bytes_label(bytes * SECOND / (double)traffic->all.ns).text,
        percent_label((double)traffic->pageable_bytes, bytes).text);
}

sentences advice_evidence(const struct device_report *device, enum cause cause) {
    struct writing writing = {.device = device,
                              .evidence = &device->evidence[cause],
                              .steps = (double)MAX(device->steps, 1)};
    const struct period_summary *period = report_period(device);
    describe_sites(&writing);
    if (cause == CAUSE_DATA_LOADING) {
        describe_host_time(&writing, "read", "from");
        describe_upstream(&writing);
    } else if (cause == CAUSE_LOGGING || cause == CAUSE_CHECKPOINT) {
        describe_host_time(&writing, "write", cause == CAUSE_LOGGING ? "to" : "in");
    } else if (cause == CAUSE_HOST_WAIT) {
        describe_host_time(&writing, "call", "on");
    } else if (cause == CAUSE_TRANSFER) {
        describe_traffic(&writing, "uploads", &period->uploads);
        describe_traffic(&writing, "downloads", &period->downloads);
    } else if (cause == CAUSE_SYNC && writing.evidence->syncs) {
        SAY(&writing, "The queue is empty after %s a step.",
            count_label((double)writing.evidence->syncs / writing.steps, "sync").text);
    } else if (cause == CAUSE_LAUNCH && period->kernels.count) {
        SAY(&writing, "Each step runs %s, of %s on average.",
            count_label((double)period->kernels.count / writing.steps, "kernel").text,
            duration_label((double)period->kernels.ns / (double)period->kernels.count).text);
    }
    if (!writing.list.count)
        SAY(&writing, "It takes %s of each step.", per_step(&writing, writing.evidence->ns).text);
    return writing.list;
}

char *advice_innocent(const struct device_report *device) {
    const struct innocent *innocent = &device->innocent;
    if (!innocent->site.file || !device->has_steps)
        return NULL;
    return format_text("%s %s for %s of each step, but the GPU is working for %s of that.",
                       site_label(innocent->site).text,
                       innocent->is_launch ? "waits on a full queue" : "blocks",
                       duration_label((double)innocent->blocked_ns / (double)device->steps).text,
                       percent_label((double)(innocent->blocked_ns - innocent->idle_ns),
                                     (double)innocent->blocked_ns)
                           .text);
}

void sentences_free(sentences *list) {
    VEC_EACH (sentence, list)
        free(*sentence);
    VEC_FREE(list);
}
