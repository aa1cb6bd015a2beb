/* When the collector traces, and what it takes that to cost. */
#include "check.h"
#include "collect/budget/delay_meter.h"
#include "collect/budget/launch_cost.h"
#include "collect/budget/novelty.h"

#define FLUSH (250 * MILLISECOND)
#define BEGAN (1800000000 * SECOND + 123 * MILLISECOND)

struct outcome {
    double overhead;
    int64_t first_window;
    unsigned windows;
    int64_t last_opened;
};

/* Tracing takes `share` of the time that it is on. */
static struct outcome follow(double budget, double share, int64_t length, int64_t step_ns) {
    struct schedule schedule = schedule_begin((struct tracing_limit){.budget = budget}, BEGAN);
    struct window_cost cost = {0};
    struct outcome outcome = {0};
    int64_t traced = 0;
    for (int64_t now = BEGAN; now < BEGAN + length; now += FLUSH) {
        schedule_follow_clock(&schedule, now);
        if (schedule.window != outcome.windows) {
            cost = (struct window_cost){0};
            outcome.last_opened = now;
        }
        outcome.windows = schedule.window;
        if (schedule.is_shut)
            continue;
        traced += FLUSH;
        outcome.first_window += schedule.window ? 0 : FLUSH;
        cost.length += FLUSH;
        cost.costly_ns += share > budget ? FLUSH : 0;
        cost.ns += share * FLUSH;
        cost.trains = step_ns > 0;
        cost.optimizer_steps = step_ns ? (uint64_t)(traced / step_ns) : 0;
        schedule_weigh(&schedule, &cost, now + FLUSH);
    }
    outcome.overhead = share * (double)traced / ((double)length - share * (double)traced);
    return outcome;
}

TEST(five_minutes_stay_within_the_budget_whatever_tracing_costs) {
    for (int permille = 11; permille < 290; permille += 7) {
        struct outcome outcome = follow(0.01, permille / 1000.0, 300 * SECOND, 10 * MILLISECOND);
        assert_true(outcome.overhead < 0.009);
        assert_in_range(outcome.windows, 3, 20);
        assert_true(outcome.last_opened % (16 * SECOND) <= FLUSH);
    }
}

TEST(a_cheap_job_and_a_short_one_are_traced_whole) {
    assert_int_equal(follow(0.01, 0.0095, 3600 * SECOND, 0).first_window, 3600 * SECOND);
    assert_int_equal(follow(0.01, 0.5, 7 * SECOND, 0).first_window, 7 * SECOND);
    assert_int_equal(follow(0.3, 0.25, 600 * SECOND, 0).first_window, 600 * SECOND);
    assert_int_equal(follow(0, 0.5, 600 * SECOND, 0).first_window, 600 * SECOND);
}

TEST(the_first_window_waits_for_long_steps_but_not_for_ever) {
    assert_int_equal(follow(0.01, 0.2, 600 * SECOND, 5 * SECOND).first_window, 30 * SECOND);
    assert_true(follow(0.01, 0.2, 600 * SECOND, 500 * SECOND).first_window < 130 * SECOND);
}

TEST(early_windows_have_a_budget_too) {
    struct schedule schedule = schedule_begin((struct tracing_limit){.budget = 0.01}, BEGAN);
    struct window_cost cost = {.length = 8 * SECOND, .costly_ns = 8 * SECOND, .ns = 2 * SECOND};
    schedule_weigh(&schedule, &cost, BEGAN);
    cost = (struct window_cost){.length = FLUSH, .ns = 0.25 * FLUSH};
    unsigned opened = 0;
    for (int64_t now = BEGAN; now < BEGAN + 300 * SECOND; now += FLUSH) {
        schedule_open_early(&schedule, CHANGE_OF_CODE, now);
        opened += !schedule.is_shut;
        schedule_weigh(&schedule, &cost, now);
    }
    assert_in_range(opened, 3, 7);
}

TEST(a_window_that_may_mismatch_graphs_is_shut_for_good) {
    struct schedule schedule = schedule_begin((struct tracing_limit){.budget = 0.01}, BEGAN);
    schedule.is_last = true;
    schedule_follow_clock(&schedule, BEGAN);
    assert_false(schedule.is_shut);
    schedule.window = 1;
    schedule_follow_clock(&schedule, BEGAN + 600 * SECOND);
    schedule_open_early(&schedule, CHANGE_OF_CODE, BEGAN + 600 * SECOND);
    assert_true(schedule.is_shut);
}

static double delay_of(int64_t queued_ns, int64_t kernel_ns, int64_t sync_ns) {
    struct delay_meter meter = {0};
    for (uint32_t id = 1; id <= 1000; id++) {
        int64_t at = id * MILLISECOND;
        struct call call = {.start = at - 9, .end = at, .correlation = id, .kind = CALL_LAUNCH};
        struct work work = {.start = at + queued_ns, .correlation = id};
        work.end = work.start + kernel_ns;
        if (id % 2)
            delay_meter_add_work(&meter, &work);
        delay_meter_add_call(&meter, &call);
        if (id % 2 == 0)
            delay_meter_add_work(&meter, &work);
    }
    delay_meter_add_call(&meter, &(struct call){.end = sync_ns, .kind = CALL_SYNC});
    double delay = delay_meter_read(&meter, 2000, 100 * MILLISECOND);
    delay_meter_free(&meter);
    return delay;
}

TEST(launches_cost_only_where_the_host_has_no_time_to_spare) {
    assert_true(delay_of(9000, 5000, 50 * MILLISECOND) == 2 * MILLISECOND);
    assert_true(delay_of(MILLISECOND, 50000, 0) == 2 * MILLISECOND);
    assert_true(delay_of(MILLISECOND, 50000, 50 * MILLISECOND) == 0);
    assert_true(delay_of(MILLISECOND, 100000, 0) == 0);
}

TEST(a_launchs_cost_is_the_difference_across_a_windows_end) {
    struct launch_comparison comparison = {0};
    for (int i = 0; i < 1000; i++)
        launch_cost_add_traced(&comparison, i < 800 || i % 10 == 0 ? 900000 : 8000);
    int64_t cost = -1;
    for (unsigned i = 0; i < COST_SAMPLES; i++) {
        assert_int_equal(cost, -1);
        cost = launch_cost_add_untraced(&comparison, i % 10 ? 5000 : 70000);
    }
    assert_int_equal(cost, 3000);
    VEC_FREE(&comparison.estimates);
}

static enum change run_spell(struct novelty *novelty, int64_t *now, uint32_t stack, uint32_t size) {
    enum change change = CHANGE_NONE;
    for (int tick = 0; tick < 1000; tick++) {
        novelty_add_burst(novelty, &(struct burst){.stack = stack, .launches = size});
        enum change found = novelty_find(novelty, *now += 5 * MILLISECOND);
        change = MAX(change, found);
    }
    return change;
}

TEST(new_code_and_a_new_pace_call_for_a_window) {
    struct novelty novelty = {0};
    int64_t now = 10 * SECOND;
    for (int i = 0; i < 10000; i++)
        novelty_add_traced(&novelty, 1);
    assert_int_equal(run_spell(&novelty, &now, 1, 200), CHANGE_NONE);
    assert_int_equal(run_spell(&novelty, &now, 1, 220), CHANGE_NONE);
    assert_int_equal(run_spell(&novelty, &now, 1, 90), CHANGE_OF_PACE);
    assert_int_equal(run_spell(&novelty, &now, 2, 90), CHANGE_OF_CODE);
    VEC_FREE(&novelty.stacks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(five_minutes_stay_within_the_budget_whatever_tracing_costs),
        cmocka_unit_test(a_cheap_job_and_a_short_one_are_traced_whole),
        cmocka_unit_test(the_first_window_waits_for_long_steps_but_not_for_ever),
        cmocka_unit_test(early_windows_have_a_budget_too),
        cmocka_unit_test(launches_cost_only_where_the_host_has_no_time_to_spare),
        cmocka_unit_test(a_launchs_cost_is_the_difference_across_a_windows_end),
        cmocka_unit_test(new_code_and_a_new_pace_call_for_a_window),
        cmocka_unit_test(a_window_that_may_mismatch_graphs_is_shut_for_good),
    };
    return cmocka_run_group_tests_name("budget", tests, NULL, NULL);
}
