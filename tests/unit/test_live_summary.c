/* A live view is of the recent steps, and never takes what it has not seen for idle time. */
#include "job/live_summary.h"
#include "scene.h"

#define SECOND_US 1000000LL
#define OPTIMIZER "a.py:5:f " TORCH "optim/optimizer.py:1:wrapper"

struct view {
    struct scene scene;
    live_job job;
    int64_t now;
};

static struct view view_create(void) {
    struct view view = {.scene = scene_create()};
    view.scene.analysis->is_live = true;
    return view;
}

static void view_free(struct view *view) {
    live_job_free(&view->job);
    scene_free(&view->scene);
}

static const struct live_device *look(struct view *view) {
    scene_play(&view->scene);
    live_job_free(&view->job);
    VEC_EXTEND(&view->job, 1);
    live_summarize(view->job.items, view->scene.analysis);
    assert_int_equal(view->job.items->devices.count, 1);
    return view->job.items->devices.items;
}

/* Each step is `kernels` of `kernel_us`, of which the last is the optimizer's, and then a sleep. */
static void train(struct view *view, int64_t length, int kernels, int64_t kernel_us,
                  int64_t sleep_us) {
    for (int64_t end = view->now + length; view->now < end;) {
        for (int i = 1; i <= kernels; i++, view->now += kernel_us) {
            scene_submit(&view->scene, MAIN, view->now, WORK_KERNEL, view->now + 10,
                         view->now + 10 + kernel_us, i == kernels ? OPTIMIZER : "a.py:1:f");
            scene_watermark(&view->scene, view->now);
            if (view->now / SECOND_US != (view->now + kernel_us) / SECOND_US)
                look(view);
        }
        scene_call(&view->scene, MAIN, CALL_SLEEP, view->now, view->now + sleep_us, "a.py:3:f");
        view->now += sleep_us;
    }
}

static void assert_steps(const struct live_device *live, int64_t step_us, int64_t idle_us) {
    const struct device_report *device = &live->device;
    assert_int_equal(live->state, LIVE_WORKING);
    assert_true(device->has_steps);
    assert_micros(device->steady.window_ns, (int64_t)device->steps * step_us);
    assert_micros(device->steady.idle_ns, (int64_t)device->steps * idle_us);
    assert_int_equal(largest_cause(device->steady.causes), CAUSE_HOST_WAIT);
}

static void block_for(struct view *view, int64_t length) {
    scene_call(&view->scene, MAIN, CALL_SLEEP, view->now, view->now + length, "a.py:9:f");
    VEC_LAST(&view->scene.events)->type = EVENT_PENDING;
}

TEST(the_figures_follow_a_change_in_the_job) {
    struct view view = view_create();
    train(&view, 30 * SECOND_US, 2, 5000, 40000);
    assert_steps(look(&view), 50000, 40000);
    train(&view, 12 * SECOND_US, 2, 5000, 10000);
    assert_steps(look(&view), 20000, 10000);
    assert_int_equal(look(&view)->device.steady.window_ns, LIVE_PERIOD);
    view_free(&view);
}

TEST(a_step_longer_than_all_that_is_held_is_still_timed) {
    struct view view = view_create();
    /* The more devices there are, the less each may hold. */
    for (int i = 0; i < 63; i++)
        VEC_PUSH(&view.scene.analysis->catalog.devices, (struct device){.rank = -1});
    train(&view, 100 * SECOND_US, 12000, 2000, SECOND_US);
    assert_steps(look(&view), 25 * SECOND_US, SECOND_US);
    assert_true(view.scene.analysis->ledgers.items[1].steps.markers.count < 12000);
    view_free(&view);
}

TEST(a_pause_is_idle_as_far_as_the_watermark_has_come) {
    struct view view = view_create();
    train(&view, 5 * SECOND_US, 2, 5000, 10000);
    block_for(&view, 20 * SECOND_US);
    scene_watermark(&view.scene, view.now + 20 * SECOND_US);
    const struct live_device *live = look(&view);
    assert_int_equal(live->state, LIVE_PAUSED);
    assert_false(live->device.has_steps);
    assert_int_equal(live->device.whole.idle_ns, live->device.whole.window_ns);
    assert_int_equal(live->driver.site.line, 9);
    view_free(&view);
}

TEST(withheld_records_are_not_a_pause) {
    struct view view = view_create();
    train(&view, 5 * SECOND_US, 2, 5000, 10000);
    block_for(&view, 20 * SECOND_US);
    const struct live_device *live = look(&view);
    assert_int_equal(live->state, LIVE_UNFINISHED);
    assert_false(live_has_figures(live));
    view_free(&view);
}

TEST(lost_records_are_not_a_pause) {
    struct view view = view_create();
    train(&view, 5 * SECOND_US, 2, 5000, 10000);
    struct hole hole = {scene_time(view.now), scene_time(view.now + 20 * SECOND_US), 1};
    VEC_PUSH(&view.scene.events, (struct event){.type = EVENT_HOLE, .hole = hole});
    scene_watermark(&view.scene, view.now + 20 * SECOND_US);
    const struct live_device *live = look(&view);
    assert_int_equal(live->state, LIVE_UNSEEN);
    assert_false(live_has_figures(live));
    view_free(&view);
}

TEST(between_windows_the_last_figures_stand_with_their_age) {
    struct view view = view_create();
    train(&view, 5 * SECOND_US, 2, 5000, 10000);
    int64_t end = view.now + 20 * SECOND_US;
    struct unseen unseen = {scene_time(view.now), scene_time(end), 1, UNSEEN_BETWEEN_WINDOWS};
    for (; view.now < end; view.now += 20000)
        scene_call(&view.scene, MAIN, CALL_LAUNCH, view.now, view.now + 5, "a.py:1:f");
    VEC_PUSH(&view.scene.events, (struct event){.type = EVENT_UNSEEN, .unseen = unseen});
    scene_watermark(&view.scene, end);
    const struct live_device *live = look(&view);
    assert_int_equal(live->state, LIVE_BETWEEN_WINDOWS);
    assert_micros(live->device.median_step_ns, 20000);
    assert_true(live->age_ns >= 20 * SECOND);
    view_free(&view);
}

TEST(a_scrap_of_work_between_unseen_stretches_does_not_replace_the_figures) {
    struct view view = view_create();
    train(&view, 5 * SECOND_US, 2, 5000, 10000);
    for (int scrap = 0; scrap < 3; scrap++) {
        struct unseen unseen = {scene_time(view.now), scene_time(view.now + 3 * SECOND_US), 1,
                                UNSEEN_BETWEEN_WINDOWS};
        VEC_PUSH(&view.scene.events, (struct event){.type = EVENT_UNSEEN, .unseen = unseen});
        view.now += 3 * SECOND_US + 100;
        train(&view, 1, 2, 5000, 10000);
        assert_micros(look(&view)->device.median_step_ns, 20000);
    }
    view_free(&view);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_figures_follow_a_change_in_the_job),
        cmocka_unit_test(a_step_longer_than_all_that_is_held_is_still_timed),
        cmocka_unit_test(a_pause_is_idle_as_far_as_the_watermark_has_come),
        cmocka_unit_test(withheld_records_are_not_a_pause),
        cmocka_unit_test(lost_records_are_not_a_pause),
        cmocka_unit_test(between_windows_the_last_figures_stand_with_their_age),
        cmocka_unit_test(a_scrap_of_work_between_unseen_stretches_does_not_replace_the_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
