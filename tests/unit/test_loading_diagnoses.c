#include "diagnosis_cases.h"

#define CORES(count)                                                                               \
    .ranks = 1, .permitted = count, .free = count, .allowed = count, .usable = count
#define LOADER(...)                                                                                \
    { .is_measured = true, .busy_ns = 100 * MS, __VA_ARGS__ }

static const struct idle_case CASES[] = {
    {"worker_restart", "persistent_workers", CAUSE_DATA_LOADING, .loader.restart_ns = 31 * MS},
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
    {"uneven_supply", "prefetch_factor", CAUSE_DATA_LOADING, .workers = 2,
     .loader = LOADER(.busy_share = 0.5, .cores = {CORES(8)})},
    {"slow_storage", "local disk", CAUSE_DATA_LOADING,
     .loader = LOADER(.storage_ns = 50 * MS, .cores = {CORES(8)})},
    {"in_training_thread", "num_workers=2", CAUSE_DATA_LOADING,
     .idle.loading = LOADING_IN_TRAINING_THREAD},
    {"too_few_workers", "num_workers=3", CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 1, .cores = {CORES(8)})},
    {"costly_samples", "each sample cheaper", CAUSE_DATA_LOADING, .workers = 1,
     .loader = LOADER(.cpu_ns = 100 * MS, .busy_share = 1, .cores = {CORES(1)})},
    {"unseen_workers", "add workers if", .cause = CAUSE_DATA_LOADING},
    {"slow_loading", "record that part", CAUSE_DATA_LOADING, .is_dropped = true},
};

TEST(loading) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_on_idle_time(&CASES[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading),
    };
    return cmocka_run_group_tests_name("loading diagnoses", tests, NULL, NULL);
}
