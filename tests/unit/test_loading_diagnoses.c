#include "diagnose/loading/loader_words.h"
#include "diagnosis_cases.h"

#define CORES(count)                                                                               \
    .ranks = 1, .permitted = count, .free = count, .allowed = count, .usable = count
#define LOADER(...)                                                                                \
    { .is_measured = true, .busy_ns = 100 * MS, __VA_ARGS__ }

#define IN_THREAD                                                                                  \
    .idle.loading = LOADING_IN_TRAINING_THREAD,                                                    \
    .loader = LOADER(.cpu_ns = 100 * MS, .cores = {CORES(2)})
#define ON_ONE_CORE                                                                                \
    .idle.loading = LOADING_IN_TRAINING_THREAD,                                                    \
    .loader = LOADER(.cpu_ns = 100 * MS, .cores = {CORES(1), .step_cpu_ns = 100 * MS})
#define UPLOADS(tensors, size) .steady.uploads.all = {.count = 10 * (tensors), .bytes = 10 * (size)}

#define PACKAGE(path, function)                                                                    \
    { "/env/site-packages/" path, function }
#define LOOP                                                                                       \
    { "/job/train.py", "main" }
#define DATA_LOADER PACKAGE("torch/utils/data/dataloader.py", "__next__")
#define SAMPLE                                                                                     \
    LOOP, DATA_LOADER, {                                                                           \
        "/job/data.py", "__getitem__"                                                              \
    }
#define TRAINER LOOP, PACKAGE("transformers/trainer.py", "_inner_training_loop"), DATA_LOADER
#define TRANSFORM PACKAGE("torchvision/transforms/transforms.py", "forward")
#define DECODING PACKAGE("PIL/ImageFile.py", "load")

static void read_10_mb(struct device_report *device) {
    device->loader.bytes_read = 10e6;
}

static void pass_often(struct device_report *device) {
    device->loader.passes = 0.05;
}

static void train_in_divided_run(struct device_report *device) {
    device->phase = PHASE_TRAINING;
    device->recurrence.run_ns = 2 * SECOND;
}

static void evaluate(struct device_report *device) {
    device->phase = PHASE_EVALUATION;
}

static const struct idle_case CASES[] = {
    {"worker_restart", "for the training's loader, keep", CAUSE_DATA_LOADING,
     .loader.restart_ns = 31 * MS, .stack = SIGNS(LOOP, DATA_LOADER),
     .prepare = train_in_divided_run},
    {"worker_restart", "for the validation's loader, keep", CAUSE_DATA_LOADING,
     .loader.restart_ns = 31 * MS, .stack = SIGNS(LOOP, DATA_LOADER), .prepare = evaluate},
    {"in_training_thread", "num_workers=4 ", CAUSE_DATA_LOADING,
     .idle.loading = LOADING_IN_TRAINING_THREAD,
     .loader = LOADER(.cpu_ns = MS, .blocked_ns = 200 * MS, .cores = {CORES(2)}),
     .stack = SIGNS(SAMPLE)},
    {"worker_restart", "persistent_workers=True in the DataLoader (now False)", CAUSE_DATA_LOADING,
     .loader.restart_ns = 31 * MS, .stack = SIGNS(LOOP, DATA_LOADER)},
    {"worker_restart", "build the loader once", CAUSE_DATA_LOADING, .loader.restart_ns = 31 * MS,
     .stack = SIGNS(LOOP)},
    {"cpu_quota", "from 1 core to 3", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.cores = {CORES(8), .quota = 1, .throttled_share = 0.5})},
    {"cpu_quota", "from 1 core to 2", CAUSE_HOST_WAIT,
     .loader.cores = {CORES(8), .quota = 1, .throttled_share = 0.5}},
    {"cpu_affinity", "all 8 cores", CAUSE_DATA_LOADING, .workers = 2,
     .loader =
         LOADER(.allowed_cores = 1, .queued_ns = 50 * MS, .cores = {CORES(8), .runnable = 2})},
    {"thread_pools", "OMP_NUM_THREADS=1", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.pool_threads = 16, .cores = {CORES(2)})},
    {"too_many_workers", "each sample cheaper", CAUSE_DATA_LOADING, .workers = 16,
     .loader = LOADER(.queued_ns = 80 * MS, .cores = {CORES(2), .runnable = 16})},
    {"costly_handover", "dataloader_num_workers=0 in the TrainingArguments (now 1)",
     CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 10 * MS, .busy_share = 0.1, .cores = {CORES(8)}),
     .stack = SIGNS(TRAINER)},
    {"uneven_supply", "prefetch_factor", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 0.5, .cores = {CORES(8)}),
     .stack = SIGNS(LOOP, DATA_LOADER)},
    {"slow_storage", "local disk", CAUSE_DATA_LOADING,
     .loader = LOADER(.storage_ns = 50 * MS, .cores = {CORES(8)})},
    {"avoidable_work", "to_numpy()", CAUSE_DATA_LOADING, IN_THREAD,
     .stack = SIGNS(SAMPLE, PACKAGE("pandas/core/indexing.py", "__getitem__"))},
    {"avoidable_work", "out of the .npz file once", CAUSE_DATA_LOADING, IN_THREAD,
     UPLOADS(2, 1000000), .prepare = read_10_mb,
     .stack = SIGNS(SAMPLE, PACKAGE("numpy/lib/_npyio_impl.py", "__getitem__"))},
    {"avoidable_work", "parse the files once", CAUSE_DATA_LOADING, IN_THREAD,
     .stack = SIGNS(SAMPLE, PACKAGE("pandas/io/parsers/readers.py", "read_csv"))},
    {"avoidable_work", "tokenize once", CAUSE_DATA_LOADING, IN_THREAD,
     .stack = SIGNS(SAMPLE, PACKAGE("transformers/tokenization_utils_base.py", "__call__"))},
    {"avoidable_work", "decode the images once", CAUSE_DATA_LOADING, IN_THREAD, UPLOADS(2, 1000000),
     .stack = SIGNS(SAMPLE, TRANSFORM, DECODING), .prepare = read_10_mb},
    {"sample_by_sample", "as one tensor", CAUSE_DATA_LOADING, IN_THREAD, UPLOADS(2, 100000),
     .stack = SIGNS(LOOP, DATA_LOADER, PACKAGE("torchvision/datasets/mnist.py", "__getitem__"))},
    {"in_training_thread", "num_workers=2", CAUSE_DATA_LOADING, IN_THREAD, UPLOADS(2, 100000),
     .stack = SIGNS(LOOP, DATA_LOADER, PACKAGE("torchvision/datasets/mnist.py", "__getitem__"),
                    TRANSFORM)},
    {"in_training_thread", "set num_workers=2 in the DataLoader (now 0). Risk", CAUSE_DATA_LOADING,
     IN_THREAD, .stack = SIGNS(SAMPLE, DECODING)},
    {"in_training_thread", "(now 0) and persistent_workers=True", CAUSE_DATA_LOADING, IN_THREAD,
     .stack = SIGNS(SAMPLE), .prepare = pass_often},
    {"in_training_thread", "dataloader_num_workers=2 in the TrainingArguments (now 0)",
     CAUSE_DATA_LOADING, IN_THREAD, .stack = SIGNS(TRAINER)},
    {"in_training_thread", "in 2 worker processes, ahead of the loop. Risk", CAUSE_DATA_LOADING,
     .idle.loading = LOADING_IN_TRAINING_THREAD, .stack = SIGNS(LOOP)},
    {"too_few_workers", "num_workers=3 in the DataLoader (now 1)", CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 1, .cores = {CORES(8)}),
     .stack = SIGNS(LOOP, DATA_LOADER)},
    {"costly_samples", "the work at data.py:1 once", CAUSE_DATA_LOADING, ON_ONE_CORE,
     .stack = SIGNS(SAMPLE)},
    {"costly_samples", "as the model takes it", CAUSE_DATA_LOADING, ON_ONE_CORE,
     .stack = SIGNS(TRAINER)},
    {"costly_samples", "whole batches on the GPU", CAUSE_DATA_LOADING, ON_ONE_CORE,
     .stack = SIGNS(SAMPLE, TRANSFORM)},
    /* Taking these batches over would cost as much as padding them does. */
    {"costly_samples", "pad the samples once", CAUSE_DATA_LOADING, IN_THREAD,
     UPLOADS(30, 200000000),
     .stack = SIGNS(TRAINER, PACKAGE("transformers/tokenization_utils_base.py", "pad"))},
    {"costly_samples", "each sample cheaper", CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 1, .cores = {CORES(1)})},
    {"unseen_workers", "add workers if", .cause = CAUSE_DATA_LOADING},
    {"slow_loading", "record that part", CAUSE_DATA_LOADING, .is_dropped = true},
};

TEST(loading) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_on_idle_time(&CASES[i]);
}

TEST(a_loader_that_may_be_rebuilt_is_known) {
    assert_false(source_may_rebuild_loader("data = DataLoader(d)\nfor x in data:\n    f(x)\n"));
    assert_true(source_may_rebuild_loader("for e in r:\n    for x in DataLoader(d):\n"));
    assert_true(source_may_rebuild_loader("for e in r:\n    data = DataLoader(d)\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loader_that_may_be_rebuilt_is_known),
        cmocka_unit_test(loading),
    };
    return cmocka_run_group_tests_name("loading diagnoses", tests, NULL, NULL);
}
