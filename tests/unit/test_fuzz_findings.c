/* Inputs on which a fuzzer found a fault. Each is held to all the fuzzers' rules. */
#include "../fuzz/exercise.h"
#include "check.h"

static struct study replay(char *path) {
    struct study study;
    assert_true(study_open(&study, &path, 1, STUDY_AS_IS));
    exercise_study(&study);
    return study;
}

/* Its times are years, and the replayed part has almost none of the busy time. */
TEST(host_time_scaled_up_from_excerpts_does_not_overflow) {
    struct study study = replay("tests/fuzz/findings/host-time-overflow.gpuwhy");
    assert_int_equal(study.report.devices.count, 1);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        assert_in_range(study.report.devices.items[0].evidence[cause].host_ns, 0, END_OF_TIME);
    study_free(&study);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_time_scaled_up_from_excerpts_does_not_overflow),
    };
    return cmocka_run_group_tests_name("fuzz findings", tests, NULL, NULL);
}
