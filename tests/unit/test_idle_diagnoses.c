#include "diagnosis_cases.h"

#define TRAIN_PY SIGNS({"train.py", "hook"})
#define INSIDE(file, function) SIGNS({"train.py", "main"}, {"/site-packages/" file, function})

static void watch(struct device_report *device) {
    device->basis = BASIS_OPTIMIZER;
    struct cause_evidence *syncs = &device->evidence[CAUSE_SYNC];
    syncs->sites[0].site = site_of_frame(device->catalog, syncs->stacks.items->site);
    syncs->watcher = (struct code_part){VEC_LAST(&device->catalog->frames)->file, {{1, 1}}};
}

static const struct idle_case CASES[] = {
    {"one_off", "after a warm-up", CAUSE_COMPILE, .idle.burst_ns = IDLE},
    {"recompiling", "input shapes", CAUSE_COMPILE, .idle.burst_ns = IDLE / 2},
    {"autotuning", "cudnn.benchmark=False", CAUSE_SYNC,
     .stack = INSIDE("torch/nn/modules/conv.py", "_conv_forward")},
    {"autotuning", "triton.autotune", CAUSE_SYNC,
     .stack = INSIDE("triton/runtime/autotuner.py", "_bench")},
    {"allocation", "reuse buffers", CAUSE_ALLOCATION,
     .stack = INSIDE("torch/nn/modules/conv.py", "_conv_forward")},
    {"watching_code", "run hook() only once", CAUSE_SYNC, .stack = TRAIN_PY, .prepare = watch},
    {"work_on_downloads", "on the GPU, so that nothing is downloaded", CAUSE_TRANSFER,
     .idle.download_ns = IDLE, .stack = TRAIN_PY, .facts = CODE_UPDATES_TENSOR},
    {"exposed_downloads", "overlap the downloads", CAUSE_TRANSFER, .idle.download_ns = IDLE},
    {"exposed_downloads", "download less", CAUSE_TRANSFER, .idle.download_ns = IDLE,
     .stack = TRAIN_PY, .facts = CODE_GIVES_ACTION},
    {"argument_validation", "validate_args=False", CAUSE_SYNC,
     .stack = INSIDE("torch/distributions/distribution.py", "_validate_sample")},
    {"argument_validation", "nan_strategy=\"disable\"", CAUSE_SYNC,
     .stack = INSIDE("torchmetrics/aggregation.py", "_cast_and_nan_check_input")},
    {"nan_filter", "logging_nan_inf_filter=False", CAUSE_SYNC,
     .stack = INSIDE("transformers/trainer.py", "_run_epoch"), .facts = CODE_TESTS_FOR_NANS},
    {"scaler_checks", "fused=True", CAUSE_SYNC,
     .stack = INSIDE("torch/amp/grad_scaler.py", "_maybe_opt_step")},
    {"needed_read_backs", "needs each action", CAUSE_SYNC, .stack = TRAIN_PY,
     .facts = CODE_GIVES_ACTION},
    {"needed_read_backs", "when to stop", CAUSE_SYNC, .stack = TRAIN_PY, .facts = CODE_ENDS_LOOP},
    {"needed_read_backs", "a library", CAUSE_SYNC, .stack = TRAIN_PY, .facts = CODE_IN_LIBRARY},
    {"explicit_syncs", "synchronize()", CAUSE_SYNC,
     .stack = INSIDE("torch/cuda/__init__.py", "synchronize")},
    {"child_process", "subprocess.Popen", CAUSE_HOST_WAIT,
     .stack = SIGNS({"/lib/python3.11/subprocess.py", "run"})},
    {"child_process", "pynvml", CAUSE_HOST_COMPUTE, .idle.program = "nvidia-smi", .stack = TRAIN_PY,
     .facts = CODE_RUNS_PROGRAM},
    {"child_process", "a step ahead", CAUSE_HOST_WAIT, .stack = TRAIN_PY,
     .facts = CODE_RUNS_PROGRAM | CODE_FEEDS_GPU},
    {"network_waits", "background thread", CAUSE_LOGGING, .idle.socket_ns = IDLE},
    {"network_waits", "needs the answer", CAUSE_HOST_WAIT, .idle.socket_ns = IDLE,
     .stack = TRAIN_PY, .facts = CODE_FEEDS_GPU},
    {"host_waits", "remove the wait", CAUSE_HOST_WAIT, .idle.socket_ns = IDLE,
     .stack = SIGNS({"/lib/python3.11/multiprocessing/connection.py", "recv"})},
    {"environment_steps", "step cheaper", CAUSE_HOST_COMPUTE, .stack = TRAIN_PY,
     .facts = CODE_STEPS_ENVIRONMENT},
    {"environment_steps", "take turns", CAUSE_HOST_COMPUTE,
     .stack = INSIDE("gymnasium/vector/sync_vector_env.py", "step")},
    {"tensors_from_lists", "np.stack", CAUSE_HOST_COMPUTE, .idle.cpu_ns = IDLE, .stack = TRAIN_PY,
     .facts = CODE_MAKES_TENSOR | CODE_FEEDS_GPU},
    /* At a byte a nanosecond, what is converted is an array already. */
    {"work_for_the_step", "cannot be skipped", CAUSE_HOST_COMPUTE, .idle.cpu_ns = IDLE,
     .steady.uploads.all.bytes = IDLE, .stack = TRAIN_PY,
     .facts = CODE_MAKES_TENSOR | CODE_FEEDS_GPU},
    {"work_for_the_step", "cannot be skipped", CAUSE_HOST_COMPUTE, .idle.before_upload_ns = IDLE},
    {"work_for_reports", "once every N steps", CAUSE_HOST_COMPUTE, .idle.before_upload_ns = IDLE,
     .stack = TRAIN_PY, .facts = CODE_ONLY_REPORTS},
    {"copies_for_output", "copy less often", CAUSE_TRANSFER, .idle.purpose = CAUSE_LOGGING},
    {"copies_too_long", "keeping this data on the GPU", CAUSE_TRANSFER,
     .steady.uploads.all.ns = IDLE},
    {"exposed_copies", "non_blocking=True", .cause = CAUSE_TRANSFER},
    {"exposed_copies", "non_blocking=True", CAUSE_TRANSFER, .is_dropped = true},
    {"data_dependent_shapes", "masks", CAUSE_SYNC, .idle.removal.syncs_needed = 10},
    {"repeated_checks", "combine them", CAUSE_SYNC,
     .idle.removal = {.syncs_deciding = 20, .deciding_per_step = 2}},
    {"branch_on_value", "torch.where", CAUSE_SYNC,
     .idle.removal = {.syncs_deciding = 10, .deciding_per_step = 1}},
    {"blocking_uploads", "these tensors", CAUSE_SYNC, .idle.after_upload_ns = IDLE},
    {"read_backs", "the step uses these values", CAUSE_SYNC, .stack = TRAIN_PY,
     .facts = CODE_UPDATES_TENSOR},
    {"read_backs", "keep values on the GPU", .cause = CAUSE_SYNC},
    {"allocation", "empty_cache", .cause = CAUSE_ALLOCATION},
    {"recompiling", "input shapes", .cause = CAUSE_COMPILE},
    {"cpu_work", "If the loop does not use its result", .cause = CAUSE_HOST_COMPUTE},
    {"interpreter_lock", "another process", CAUSE_HOST_WAIT, .idle.lock_ns = IDLE},
    {"no_free_core", "a core", CAUSE_HOST_WAIT, .idle.core_ns = IDLE * 2 / 5},
    {"no_free_core", "a core", CAUSE_HOST_WAIT,
     .idle = {.core_ns = IDLE * 3 / 5, .sleeping_ns = IDLE * 2 / 5}},
    {"host_waits", "remove the wait", CAUSE_HOST_WAIT,
     .idle = {.core_ns = IDLE * 2 / 5, .sleeping_ns = IDLE * 2 / 5}},
    {"garbage_collection", "gc.freeze", .cause = CAUSE_GC},
    {"profiler_overhead", "none is needed", .cause = CAUSE_PROFILER},
};

TEST(idle) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_on_idle_time(&CASES[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle),
    };
    return cmocka_run_group_tests_name("idle diagnoses", tests, NULL, NULL);
}
