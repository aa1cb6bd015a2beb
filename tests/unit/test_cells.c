/* Time between a notebook's cells is the user's; time inside one is the job's. */
#include "explain/streaming/since_filter.h"
#include "scene.h"

#define SECOND_US 1000000LL
#define PACKAGES "/env/lib/python3.12/site-packages/"
#define KERNEL PACKAGES "ipykernel/kernelapp.py:1:start"
#define CELL KERNEL " " PACKAGES "IPython/core/interactiveshell.py:1:run_code "
#define STEPS 100

/* Steps of 4 ms of work and a sleep. Returns when they end. */
static int64_t loop(struct scene *scene, uint32_t thread, int64_t time, int64_t step_us) {
    for (int i = 0; i < STEPS; i++, time += step_us) {
        scene_submit(scene, thread, time, WORK_KERNEL, time + 10, time + 4010,
                     thread == MAIN ? CELL "In[1]:2:<module>" : "In[1]:7:train");
        scene_call(scene, thread, CALL_SLEEP, time + 20, time + step_us, CELL "In[1]:3:<module>");
        scene_watermark(scene, time);
    }
    return time;
}

static int64_t wait_a_minute(struct scene *scene, int64_t time, const char *frames) {
    scene_call(scene, MAIN, CALL_POLL, time, time + 60 * SECOND_US, frames);
    scene_watermark(scene, time + 60 * SECOND_US);
    return time + 60 * SECOND_US;
}

TEST(a_wait_for_the_next_cell_is_in_no_step_and_has_no_cause) {
    for (size_t batch = 1; batch < 1U << 17; batch <<= 8) {
        struct scene scene = scene_create();
        scene.analysis->advance_at = scene.analysis->batch_events = batch;
        loop(&scene, MAIN, wait_a_minute(&scene, loop(&scene, MAIN, 0, 10000), KERNEL), 10000);
        const struct device_report *device = scene_explain(&scene, true);
        assert_micros(device->whole.idle_ns, 2 * (STEPS - 1) * 6000);
        assert_micros(device->steady.window_ns, (int64_t)device->steps * 10000);
        assert_true(device->steps > STEPS);
        assert_int_equal(device->stall_count, 0);
        scene_free(&scene);
    }
}

TEST(a_wait_inside_a_cell_is_idle_time) {
    struct scene scene = scene_create();
    int64_t time = wait_a_minute(&scene, 0, KERNEL);
    time = wait_a_minute(&scene, loop(&scene, MAIN, time, 10000), CELL "In[1]:9:<module>");
    loop(&scene, MAIN, time, 10000);
    assert_true(scene_explain(&scene, true)->whole.causes[CAUSE_HOST_WAIT] > 60 * SECOND);
    scene_free(&scene);
}

static size_t hangs_after_waiting_in(const char *frames) {
    struct scene scene = scene_create();
    scene.analysis->catalog.processes.items[1].ending = PROCESS_RUNNING;
    wait_a_minute(&scene, loop(&scene, MAIN, wait_a_minute(&scene, 0, KERNEL), 10000), frames);
    scene_explain(&scene, false);
    size_t hangs = scene.report.hangs.count;
    scene_free(&scene);
    return hangs;
}

TEST(only_a_cell_can_hang) {
    assert_int_equal(hangs_after_waiting_in(KERNEL), 0);
    assert_int_equal(hangs_after_waiting_in(CELL "In[1]:9:<module>"), 1);
}

TEST(a_thread_that_trains_between_cells_keeps_its_idle_time) {
    struct scene scene = scene_create();
    loop(&scene, HELPER, 0, 10000);
    wait_a_minute(&scene, 0, KERNEL);
    assert_micros(scene_explain(&scene, true)->whole.idle_ns, (STEPS - 1) * 6000);
    scene_free(&scene);
}

TEST(since_leaves_out_the_earlier_cells) {
    struct scene scene = scene_create();
    int64_t second = wait_a_minute(&scene, loop(&scene, MAIN, 0, 50000), KERNEL);
    loop(&scene, MAIN, second, 10000);
    scene.analysis->since = scene_time(second);
    VEC_EACH (event, &scene.events)
        since_add(scene.analysis, event);
    scene.events.count = 0;
    const struct device_report *device = scene_explain(&scene, true);
    assert_int_equal(device->whole.kernels.count, STEPS);
    assert_micros(device->whole.idle_ns, (STEPS - 1) * 6000);
    scene_free(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_for_the_next_cell_is_in_no_step_and_has_no_cause),
        cmocka_unit_test(a_wait_inside_a_cell_is_idle_time),
        cmocka_unit_test(only_a_cell_can_hang),
        cmocka_unit_test(a_thread_that_trains_between_cells_keeps_its_idle_time),
        cmocka_unit_test(since_leaves_out_the_earlier_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
