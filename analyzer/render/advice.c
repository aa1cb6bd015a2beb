/* The names and headlines of causes. */
#include "render/writing.h"

static const struct {
    const char *label;
    const char *headline;
} WORDS[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unexplained", ""},
    [CAUSE_DATA_LOADING] = {"loading data", "It waits for the next batch."},
    [CAUSE_TRANSFER] = {"host-device copies", "It waits for copies between host and device."},
    [CAUSE_LOGGING] = {"logging", "It waits while the job writes logs."},
    [CAUSE_CHECKPOINT] = {"saving state", "It waits while the job saves state."},
    [CAUSE_SYNC] = {"syncs and read-backs", "It runs dry after each sync or read-back."},
    [CAUSE_LAUNCH] = {"gaps between launches",
                      "It finishes kernels faster than they are launched."},
    [CAUSE_ALLOCATION] = {"allocating memory", "It waits while memory is allocated and freed."},
    [CAUSE_COMPILE] = {"compiling", "It waits while kernels are compiled or loaded."},
    [CAUSE_HOST_COMPUTE] = {"other CPU work", "It waits while the CPU computes."},
    [CAUSE_HOST_WAIT] = {"sleeps and other waits", "It waits while the host sleeps or is blocked."},
    [CAUSE_GC] = {"garbage collection", "It waits while Python collects garbage."},
    [CAUSE_PEER_WAIT] = {"waiting for other ranks",
                         "It waits while the host exchanges data with other ranks."},
    [CAUSE_PROFILER] = {"the profiler", "It waits for the profiler that made this trace."},
};

static const char *const DETAIL_HEADLINES[DETAIL_COUNT] = {
    [DETAIL_IN_TRAINING_THREAD] = "It waits while the training thread loads each batch.",
    [DETAIL_TOO_FEW_WORKERS] = "The loader has too few workers.",
    [DETAIL_SLOW_STORAGE] = "It waits for data from slow storage.",
    [DETAIL_WORKER_RESTART] = "It waits while the loader's workers are restarted.",
    [DETAIL_CPU_AFFINITY] = "The loader's workers are confined to too few cores.",
    [DETAIL_CPU_QUOTA] = "Loading runs into the job's CPU quota.",
    [DETAIL_OVERSUBSCRIPTION] = "Loading runs far more threads than there are cores.",
};

const char *library_label(enum library library) {
    static const char *const LABELS[LIBRARY_COUNT] = {
        [LIBRARY_NONE] = "",
        [LIBRARY_LOGGING] = "Python's logging module",
        [LIBRARY_LOGURU] = "loguru",
        [LIBRARY_TQDM] = "tqdm",
        [LIBRARY_RICH] = "rich",
        [LIBRARY_TENSORBOARD] = "TensorBoard's writer",
        [LIBRARY_WANDB] = "Weights & Biases",
        [LIBRARY_MLFLOW] = "MLflow",
        [LIBRARY_LIGHTNING] = "Lightning's loggers",
        [LIBRARY_LIGHTNING_VALUES] = "Lightning's self.log",
        [LIBRARY_LIGHTNING_BAR] = "Lightning's progress bar",
        [LIBRARY_TRANSFORMERS] = "the Transformers trainer's logging",
        [LIBRARY_IMAGE_DECODING] = "decoding images",
        [LIBRARY_IMAGE_TRANSFORMS] = "transforming images",
        [LIBRARY_AUDIO] = "processing audio",
        [LIBRARY_TOKENIZER] = "tokenizing"};
    return LABELS[library];
}

static bool waits_for_workers(const struct device_report *device, enum cause cause) {
    return cause == CAUSE_DATA_LOADING && device->evidence[cause].loading == LOADING_IN_WORKERS;
}

const char *advice_step_word(const struct device_report *device) {
    return device->basis == BASIS_REPEAT ? "repeat" : "step";
}

const char *advice_cause_label(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    if (advice_writes_unnamed_files(device, cause))
        return "writing output";
    if (advice_waits_for_other_gpu(device, cause))
        return "waiting for another GPU";
    return waits_for_workers(device, cause) ? "waiting for a batch" : WORDS[cause].label;
}

struct site advice_cause_site(const struct device_report *device, enum cause cause) {
    const struct evidence *evidence = &device->evidence[cause];
    const struct site_time *top = evidence->sites[0].site.file ? evidence->sites : evidence->labels;
    return top->ns * 3 >= report_period(device)->causes[cause] ? top->site : (struct site){0};
}

const char *advice_headline(const struct device_report *device, enum cause cause) {
    device = report_detail_on(device, cause);
    const struct evidence *evidence = &device->evidence[cause];
    if (evidence->detail)
        return DETAIL_HEADLINES[evidence->detail];
    if (evidence->remedy == REMEDY_CHEAPER_SAMPLES)
        return "It waits for batches, and no core is free for more workers.";
    if (waits_for_workers(device, cause))
        return "It waits for batches from the loader's workers.";
    if (advice_writes_unnamed_files(device, cause))
        return "It waits while the job formats and writes output.";
    if (advice_waits_for_other_gpu(device, cause))
        return "It waits while another of the process's GPUs works.";
    if (evidence->lock_ns * 2 > evidence->ns)
        return "It waits while a background thread holds the interpreter lock.";
    if (evidence->core_ns * 2 > evidence->ns)
        return "It waits while the training thread is queued for a core.";
    return WORDS[cause].headline;
}
