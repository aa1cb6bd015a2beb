#include "diagnosis_cases.h"

static const struct idle_case CASES[] = {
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
    {"read_backs", "keep values on the GPU", .cause = CAUSE_SYNC},
    {"allocation", "empty_cache", .cause = CAUSE_ALLOCATION},
    {"recompiling", "input shapes", .cause = CAUSE_COMPILE},
    {"cpu_work", "out of the loop", .cause = CAUSE_HOST_COMPUTE},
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
