/* What was not seen is never idle, and only a real hang is called one. */
#include "scene.h"

#define STEP_US 10000
#define PERIOD_US 1000000
#define WINDOW_US 305000

static void add_unseen(struct scene *scene, int64_t from, int64_t to, enum unseen_reason reason) {
    VEC_PUSH(&scene->events,
             (struct event){.type = EVENT_UNSEEN,
                            .unseen = {scene_time(from), scene_time(to), 1, reason}});
}

/* The hooks see every launch. CUPTI sees those in a window, whenever their work runs. */
static void launch_in_windows(struct scene *scene, int64_t at, int64_t start, int64_t end,
                              const char *frames) {
    if (at % PERIOD_US < WINDOW_US)
        scene_submit(scene, MAIN, at, WORK_KERNEL, start, end, frames);
    else
        scene_call(scene, MAIN, CALL_LAUNCH, at, at + 5, frames);
}

static struct scene in_windows(int64_t lag, int64_t busy, size_t batch_events) {
    struct scene scene = scene_create();
    scene.analysis->advance_at = scene.analysis->batch_events = batch_events;
    for (int64_t time = 0; time < 10 * PERIOD_US; time += STEP_US) {
        int64_t start = time + 10 + lag;
        launch_in_windows(&scene, time, start, start + busy / 2, "a.py:1:f");
        launch_in_windows(&scene, time + 6, start + busy / 2, start + busy, "a.py:2:f");
        scene_call(&scene, MAIN, CALL_SLEEP, time + 20, time + STEP_US, "a.py:3:f");
        int64_t into = time % PERIOD_US;
        if (into + STEP_US > WINDOW_US)
            add_unseen(&scene, time - into + WINDOW_US, time + STEP_US - 1, UNSEEN_BETWEEN_WINDOWS);
        scene_watermark(&scene, time);
    }
    return scene;
}

TEST(a_busy_gpu_stays_busy_however_far_its_queue_lags) {
    for (int64_t lag = 0; lag < 3 * PERIOD_US; lag += 170000) {
        struct scene scene = in_windows(lag, STEP_US, lag % 20000 ? 1 : 1U << 16);
        const struct device_report *device = scene_explain(&scene, true);
        assert_int_equal(device->whole.idle_ns, 0);
        assert_int_equal(scene.report.verdict, VERDICT_BUSY);
        assert_true(device->steps > 250);
        assert_micros(device->steady.window_ns, (int64_t)device->steps * STEP_US);
        assert_true(device->unseen_ns >= 9 * (PERIOD_US - WINDOW_US - STEP_US) * MICROSECOND);
        scene_free(&scene);
    }
}

TEST(steps_in_windows_have_their_true_length_and_causes) {
    struct scene scene = in_windows(0, 4000, 1);
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->steady.window_ns, (int64_t)device->steps * STEP_US);
    assert_micros(device->steady.busy_ns, (int64_t)device->steps * 4000);
    assert_int_equal(device->whole.causes[CAUSE_UNKNOWN], 0);
    assert_int_equal(device->stall_count, 0);
    assert_int_equal(scene.report.bottlenecks.items[0].cause, CAUSE_HOST_WAIT);
    assert_float_equal(scene.report.bottlenecks.items[0].predicted_speedup, 2.5, 0.1);
    scene_free(&scene);
}

TEST(pauses_that_windows_cut_off_leave_a_busy_gpu_in_doubt) {
    struct scene scene = scene_create();
    for (int64_t time = 0; time < 10 * PERIOD_US; time += STEP_US) {
        int64_t into = time % PERIOD_US;
        if (into < WINDOW_US / 2)
            launch_in_windows(&scene, time, time + 10, time + 10 + STEP_US, "a.py:1:f");
        if (into + STEP_US == PERIOD_US)
            add_unseen(&scene, time - into + WINDOW_US, time + STEP_US - 1, UNSEEN_BETWEEN_WINDOWS);
    }
    assert_int_equal(scene_explain(&scene, true)->steady.idle_ns, 0);
    assert_int_equal(scene.report.verdict, VERDICT_INCONCLUSIVE);
    assert_int_equal(scene.report.notes.items[0].kind, NOTE_CUT_PAUSES);
    scene_free(&scene);
}

struct ending_case {
    int64_t earlier_pause;
    int64_t tail;
    int status;
    bool goes_on_launching;
};

static size_t count_hangs(struct ending_case ending) {
    struct scene scene = scene_create();
    int64_t time = 0;
    for (int step = 0; step < 100; step++) {
        scene_submit(&scene, MAIN, time, WORK_KERNEL, time + 10, time + 4000, "a.py:1:f");
        int64_t next = time + STEP_US + (step == 50 ? ending.earlier_pause : 0);
        scene_call(&scene, MAIN, CALL_SLEEP, time + 20, next, "a.py:3:f");
        time = next;
    }
    scene_call(&scene, MAIN, CALL_WAIT, time, time + ending.tail - 10, "a.py:4:f");
    if (ending.goes_on_launching) {
        add_unseen(&scene, time, time + ending.tail, UNSEEN_OTHER_PROFILER);
        scene_call(&scene, MAIN, CALL_LAUNCH, time + ending.tail - 9, time + ending.tail,
                   "a.py:1:f");
    }
    scene.analysis->catalog.processes.items[1].end = scene_time(time + ending.tail);
    VEC_PUSH(&scene.analysis->catalog.exits, (struct exit_status){1, (uint32_t)ending.status});
    scene_explain(&scene, true);
    size_t hangs = scene.report.hangs.count;
    bool is_silent = scene.report.notes.count && scene.report.notes.items->kind == NOTE_SILENCE;
    assert_int_equal(is_silent, !hangs && ending.earlier_pause);
    assert_int_equal(scene.report.blind_spots.count, ending.goes_on_launching);
    scene_free(&scene);
    return hangs;
}

TEST(a_tail_is_a_hang_only_if_the_job_never_came_back_from_the_like) {
    enum { KILLED = 9, FAILED = 1 << 8 };
    assert_int_equal(count_hangs((struct ending_case){0, 5000000, KILLED, false}), 1);
    assert_int_equal(count_hangs((struct ending_case){0, 5000000, FAILED, false}), 1);
    assert_int_equal(count_hangs((struct ending_case){0, 5000000, 0, false}), 0);
    assert_int_equal(count_hangs((struct ending_case){0, 1000000, KILLED, false}), 0);
    assert_int_equal(count_hangs((struct ending_case){4000000, 5000000, KILLED, false}), 0);
    assert_int_equal(count_hangs((struct ending_case){4000000, 15000000, KILLED, false}), 1);
    assert_int_equal(count_hangs((struct ending_case){0, 5000000, KILLED, true}), 0);
}

TEST(a_tail_whose_events_were_dropped_is_no_hang) {
    struct scene scene = in_windows(0, 4000, 1);
    scene_call(&scene, MAIN, CALL_WAIT, 10000000, 20000000, "a.py:4:f");
    add_unseen(&scene, 10000000, 20000000, UNSEEN_DISK_CAP);
    scene.analysis->catalog.processes.items[1].ending = PROCESS_RUNNING;
    scene_explain(&scene, false);
    assert_int_equal(scene.report.hangs.count, 0);
    assert_int_equal(scene.report.blind_spots.items[0].reason, UNSEEN_DISK_CAP);
    scene_free(&scene);
}

TEST(launches_that_lack_records_after_the_last_work_are_stated_if_they_ran) {
    for (int has_sync = 0; has_sync < 2; has_sync++) {
        struct scene scene = scene_create();
        scene_submit(&scene, MAIN, 0, WORK_KERNEL, 10, 20, "a.py:1:f");
        scene_call(&scene, MAIN, CALL_LAUNCH, 100, 105, "a.py:1:f");
        if (has_sync)
            scene_call(&scene, MAIN, CALL_SYNC, 200, 300, "a.py:2:f");
        scene_explain(&scene, true);
        assert_int_equal(scene.report.notes.count, has_sync);
        assert_true(!has_sync || scene.report.notes.items->kind == NOTE_ORPHANS);
        scene_free(&scene);
    }
}

/* A step of 10 ms in which the host launches ten kernels, syncs without waiting, and sleeps. */
static struct scene estimated(int nvml_percent) {
    struct scene scene = scene_create();
    scene.analysis->catalog.processes.items[1].tracing = TRACING_NO_LIBRARY;
    for (int64_t time = 0; time < 5000000; time += STEP_US) {
        for (int64_t at = time; at < time + 5000; at += 500)
            scene_call(&scene, MAIN, CALL_LAUNCH, at, at + 5, at == time ? "a.py:1:f" : "a.py:2:f");
        scene_call(&scene, MAIN, CALL_SYNC, time + 5000, time + 5002, "a.py:3:f");
        scene_call(&scene, MAIN, CALL_SLEEP, time + 5010, time + STEP_US, "a.py:4:f");
        if (nvml_percent >= 0)
            VEC_PUSH(&scene.events,
                     (struct event){.type = EVENT_UTILIZATION,
                                    .utilization = {scene_time(time), scene_time(time + STEP_US), 1,
                                                    (uint32_t)nvml_percent}});
        scene_watermark(&scene, time);
    }
    scene.analysis->advance_at = scene.analysis->batch_events = 1;
    return scene;
}

TEST(an_estimate_follows_nvml_within_what_the_calls_allow) {
    static const struct {
        int nvml_percent;
        double busy;
        enum verdict verdict;
    } CASES[] = {
        {20, 0.2, VERDICT_STARVED}, {-1, 0.5, VERDICT_STARVED}, {98, 0.5, VERDICT_INCONCLUSIVE}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct scene scene = estimated(CASES[i].nvml_percent);
        const struct device_report *device = scene_explain(&scene, true);
        assert_true(scene.report.estimated);
        assert_int_equal(device->whole.kernels.count, 5000);
        assert_float_equal((double)device->steady.busy_ns / (double)device->steady.window_ns,
                           CASES[i].busy, 0.01);
        assert_int_equal(scene.report.verdict, CASES[i].verdict);
        assert_int_equal(scene.report.bottlenecks.count > 0, CASES[i].verdict == VERDICT_STARVED);
        scene_free(&scene);
    }
}

TEST(a_host_that_runs_far_ahead_does_not_make_an_estimate_idle) {
    struct scene scene = scene_create();
    scene.analysis->catalog.processes.items[1].tracing = TRACING_NO_LIBRARY;
    for (int64_t time = 0; time < 100000; time += 1000)
        scene_call(&scene, MAIN, CALL_LAUNCH, time, time + 5, "a.py:1:f");
    scene_call(&scene, MAIN, CALL_SYNC, 100000, 3000000, "a.py:3:f");
    VEC_PUSH(&scene.events,
             (struct event){.type = EVENT_UTILIZATION,
                            .utilization = {scene_time(0), scene_time(3000000), 1, 95}});
    const struct device_report *device = scene_explain(&scene, true);
    assert_int_equal(scene.report.verdict, VERDICT_BUSY);
    assert_float_equal(report_step_ns(device), 30e6, 1e5);
    scene_free(&scene);
}

TEST(a_slow_call_after_a_long_pause_does_not_make_an_estimate_busy) {
    static const struct {
        int64_t wait_us;
        int nvml_percent;
        enum verdict verdict;
    } CASES[] = {{35, 10, VERDICT_STARVED},
                 {900, 10, VERDICT_STARVED},
                 {900, 99, VERDICT_BUSY},
                 {35, -1, VERDICT_INCONCLUSIVE}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct scene scene = scene_create();
        scene.analysis->catalog.processes.items[1].tracing = TRACING_NO_LIBRARY;
        for (int64_t time = 0; time < 3000000; time += STEP_US) {
            scene_call(&scene, MAIN, CALL_LAUNCH, time, time + 5, "a.py:1:f");
            scene_call(&scene, MAIN, CALL_SYNC, time + STEP_US - 10 - CASES[i].wait_us,
                       time + STEP_US - 10, "a.py:3:f");
        }
        if (CASES[i].nvml_percent >= 0)
            VEC_PUSH(&scene.events,
                     (struct event){.type = EVENT_UTILIZATION,
                                    .utilization = {scene_time(0), scene_time(3000000), 1,
                                                    (uint32_t)CASES[i].nvml_percent}});
        const struct device_report *device = scene_explain(&scene, true);
        assert_int_equal(scene.report.verdict, CASES[i].verdict);
        if (CASES[i].verdict == VERDICT_STARVED)
            assert_true(device->steady.busy_ns < device->steady.window_ns / 5);
        scene_free(&scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_gpu_stays_busy_however_far_its_queue_lags),
        cmocka_unit_test(steps_in_windows_have_their_true_length_and_causes),
        cmocka_unit_test(a_tail_is_a_hang_only_if_the_job_never_came_back_from_the_like),
        cmocka_unit_test(a_tail_whose_events_were_dropped_is_no_hang),
        cmocka_unit_test(launches_that_lack_records_after_the_last_work_are_stated_if_they_ran),
        cmocka_unit_test(pauses_that_windows_cut_off_leave_a_busy_gpu_in_doubt),
        cmocka_unit_test(a_slow_call_after_a_long_pause_does_not_make_an_estimate_busy),
        cmocka_unit_test(a_host_that_runs_far_ahead_does_not_make_an_estimate_idle),
        cmocka_unit_test(an_estimate_follows_nvml_within_what_the_calls_allow),
    };
    return cmocka_run_group_tests_name("unseen", tests, NULL, NULL);
}
