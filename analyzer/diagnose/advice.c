/* The names and headlines of causes. */
#include "diagnose/writing.h"

static const struct {
    const char *label;
    const char *headline;
} WORDS[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {TR_LATER("unexplained"), ""},
    [CAUSE_DATA_LOADING] = {TR_LATER("loading data"), TR_LATER("It waits for the next batch.")},
    [CAUSE_TRANSFER] = {TR_LATER("host-device copies"),
                        TR_LATER("It waits for copies between host and device.")},
    [CAUSE_LOGGING] = {TR_LATER("logging"), TR_LATER("It waits while the job writes logs.")},
    [CAUSE_CHECKPOINT] = {TR_LATER("saving state"),
                          TR_LATER("It waits while the job saves state.")},
    [CAUSE_SYNC] = {TR_LATER("syncs and read-backs"),
                    TR_LATER("It runs dry after each sync or read-back.")},
    [CAUSE_LAUNCH] = {TR_LATER("gaps between launches"),
                      TR_LATER("It finishes kernels faster than they are launched.")},
    [CAUSE_ALLOCATION] = {TR_LATER("allocating memory"),
                          TR_LATER("It waits while memory is allocated and freed.")},
    [CAUSE_COMPILE] = {TR_LATER("compiling"),
                       TR_LATER("It waits while kernels are compiled or loaded.")},
    [CAUSE_HOST_COMPUTE] = {TR_LATER("other CPU work"),
                            TR_LATER("It waits while the CPU computes.")},
    [CAUSE_HOST_WAIT] = {TR_LATER("sleeps and other waits"),
                         TR_LATER("It waits while the host sleeps or is blocked.")},
    [CAUSE_GC] = {TR_LATER("garbage collection"),
                  TR_LATER("It waits while Python collects garbage.")},
    [CAUSE_PEER_WAIT] = {TR_LATER("waiting for other ranks"),
                         TR_LATER("It waits while the host exchanges data with other ranks.")},
    [CAUSE_PROFILER] = {TR_LATER("the profiler"),
                        TR_LATER("It waits for the profiler that made this trace.")},
};

static const char *const DETAIL_HEADLINES[DETAIL_COUNT] = {
    [DETAIL_IN_TRAINING_THREAD] = TR_LATER("It waits while the training thread loads each batch."),
    [DETAIL_TOO_FEW_WORKERS] = TR_LATER("The loader has too few workers."),
    [DETAIL_SLOW_STORAGE] = TR_LATER("It waits for data from slow storage."),
    [DETAIL_WORKER_RESTART] = TR_LATER("It waits while the loader's workers are restarted."),
    [DETAIL_CPU_AFFINITY] = TR_LATER("The loader's workers are confined to too few cores."),
    [DETAIL_CPU_QUOTA] = TR_LATER("Loading runs into the job's CPU quota."),
    [DETAIL_OVERSUBSCRIPTION] = TR_LATER("Loading runs far more threads than there are cores."),
};

static bool waits_for_workers(const struct device_report *device, enum cause cause) {
    return cause == CAUSE_DATA_LOADING && device->evidence[cause].loading == LOADING_IN_WORKERS;
}

const char *advice_step_word(const struct device_report *device) {
    return device->basis == BASIS_REPEAT ? tr("repeat") : tr("step");
}

struct label advice_steps_label(const struct device_report *device) {
    return quantity_label((double)device->steps,
                          device->basis == BASIS_REPEAT ? NOUN_REPEAT : NOUN_STEP);
}

const char *advice_cause_label(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    if (advice_writes_unnamed_files(device, cause))
        return tr("writing output");
    if (advice_waits_for_other_gpu(device, cause))
        return tr("waiting for another GPU");
    return waits_for_workers(device, cause) ? tr("waiting for a batch") : tr(WORDS[cause].label);
}

struct site advice_cause_site(const struct device_report *device, enum cause cause) {
    const struct cause_evidence *evidence = &device->evidence[cause];
    const struct site_time *top = evidence->sites[0].site.file ? evidence->sites : evidence->labels;
    return top->ns * 3 >= report_period(device)->causes[cause] ? top->site : (struct site){0};
}

const char *advice_headline(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    const struct cause_evidence *evidence = &device->evidence[cause];
    if (evidence->detail)
        return tr(DETAIL_HEADLINES[evidence->detail]);
    if (evidence->remedy == REMEDY_CHEAPER_SAMPLES)
        return tr("It waits for batches, and no core is free for more workers.");
    if (waits_for_workers(device, cause))
        return tr("It waits for batches from the loader's workers.");
    if (advice_writes_unnamed_files(device, cause))
        return tr("It waits while the job formats and writes output.");
    if (advice_waits_for_other_gpu(device, cause))
        return tr("It waits while another of the process's GPUs works.");
    if (evidence->lock_ns * 2 > evidence->ns)
        return tr("It waits while a background thread holds the interpreter lock.");
    if (evidence->core_ns * 2 > evidence->ns)
        return tr("It waits while the training thread is queued for a core.");
    return tr(WORDS[cause].headline);
}
