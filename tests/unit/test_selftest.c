/* The self-test's verdict on faults that the simulated GPU cannot be made to have. */
#include "check.h"
#include "selftest/judge.h"

#define BUSY (250 * MILLISECOND)
#define PAUSED (245 * MILLISECOND)

static struct selftest flawless(void) {
    struct selftest selftest = {0};
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        struct trial *trial = &selftest.trials[i];
        trial->is_done = true;
        trial->truth = (struct truth){.kernels = 50,
                                      .pauses = 49,
                                      .busy_ns = BUSY,
                                      .idle_ns = {PAUSED, PAUSED},
                                      .paused_ns = {PAUSED, PAUSED},
                                      .launch_ns = WORKLOADS[i].is_recorded ? 9000 : 6000};
        if (!WORKLOADS[i].is_recorded)
            continue;
        trial->seen = (struct observation){
            .tracing = TRACING_FINISHED,
            .is_complete = true,
            .hooked_launches = 50,
            .hooked_sleeps = 49,
            .device = {.busy_ns = BUSY, .idle_ns = PAUSED, .kernels.count = 50}};
        trial->seen.device.causes[WORKLOADS[i].cause] = PAUSED;
    }
    return selftest;
}

#define BIT(check) (1U << (check))

static void expect_failures(struct selftest *selftest, unsigned expected) {
    selftest_judge(selftest);
    unsigned failed = 0;
    for (unsigned i = 0; i < CHECK_COUNT; i++)
        failed |= selftest->checks[i].outcome == CHECK_FAILED ? BIT(i) : 0;
    assert_int_equal(failed, expected);
    assert_int_equal(selftest->passed, !expected);
    selftest_free(selftest);
}

TEST(a_slow_machine_passes_and_the_faster_run_gives_the_cost) {
    struct selftest selftest = flawless();
    selftest.trials[WORKLOAD_LAUNCHES].truth.launch_ns = SECOND;
    selftest.trials[WORKLOAD_LOGGING].truth.idle_ns.most = 10 * PAUSED;
    selftest.trials[WORKLOAD_LOGGING].truth.paused_ns.most = 9 * PAUSED;
    selftest.trials[WORKLOAD_LOGGING].seen.device.idle_ns = 9 * PAUSED;
    expect_failures(&selftest, 0);
    assert_int_equal(selftest.bare_launch_ns, 6000);
    assert_int_equal(selftest.recorded_launch_ns, 9000);
}

TEST(times_that_are_off_either_way_fail) {
    for (int64_t sign = -1; sign <= 1; sign += 2) {
        struct selftest selftest = flawless();
        selftest.trials[WORKLOAD_BUSY].seen.device.busy_ns += sign * BUSY / 30;
        expect_failures(&selftest, BIT(CHECK_BUSY_TIME));
        selftest = flawless();
        selftest.trials[WORKLOAD_LOADING].seen.device.idle_ns += sign * PAUSED / 15;
        expect_failures(&selftest, BIT(CHECK_IDLE_TIME));
    }
}

TEST(a_wrong_cause_fails) {
    struct selftest selftest = flawless();
    int64_t *causes = selftest.trials[WORKLOAD_LOADING].seen.device.causes;
    causes[CAUSE_HOST_COMPUTE] = causes[CAUSE_DATA_LOADING] = PAUSED / 2;
    expect_failures(&selftest, BIT(CHECK_CAUSES));
}

TEST(kernels_missing_in_silence_after_an_exit_fail) {
    struct selftest selftest = flawless();
    selftest.trials[WORKLOAD_ABRUPT_EXIT].seen.device.kernels.count--;
    expect_failures(&selftest, BIT(CHECK_EXIT_FLUSH) | BIT(CHECK_LOST_EVENTS));
}

TEST(a_library_that_never_ran_is_not_blamed_on_the_driver_or_cupti) {
    struct selftest selftest = flawless();
    for (size_t i = 0; i < WORKLOAD_COUNT; i++)
        selftest.trials[i].seen = (struct observation){0};
    expect_failures(&selftest, BIT(CHECK_HOOKS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_machine_passes_and_the_faster_run_gives_the_cost),
        cmocka_unit_test(times_that_are_off_either_way_fail),
        cmocka_unit_test(a_wrong_cause_fails),
        cmocka_unit_test(kernels_missing_in_silence_after_an_exit_fail),
        cmocka_unit_test(a_library_that_never_ran_is_not_blamed_on_the_driver_or_cupti),
    };
    return cmocka_run_group_tests_name("selftest", tests, NULL, NULL);
}
