#include "diagnosis_cases.h"

static const struct idle_case CASES[] = {
    {"blocking_launches", "unset", CAUSE_LAUNCH, .environment = "CUDA_LAUNCH_BLOCKING=1\n"},
    {"small_graphs", "graphs already", CAUSE_LAUNCH, .steady.graphs = 10},
    {"launch_bound", "CUDA graph", .cause = CAUSE_LAUNCH},
};

TEST(launch) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_on_idle_time(&CASES[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launch),
    };
    return cmocka_run_group_tests_name("launch diagnoses", tests, NULL, NULL);
}
