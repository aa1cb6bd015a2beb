/* One gap at a time: which cause does it get, and at which line? */
#include "scene.h"

#define LAUNCH "train.py:10:main"
#define LOOP "train.py:8:main"
#define LOADER LOOP " " TORCH "utils/data/dataloader.py:700:__next__"
#define FETCH LOADER " " TORCH "utils/data/_utils/fetch.py:50:fetch"
#define BACKWARD "train.py:12:main " TORCH "autograd/graph.py:800:_engine_run_backward"

/* The GPU works until 100, and is then idle until 10,010. The next launch call takes 10,000-10,005.
 */
static struct scene gap_ended_by(uint32_t thread, const char *frames) {
    struct scene scene = scene_create();
    scene_submit(&scene, MAIN, 0, WORK_KERNEL, 10, 100, LAUNCH);
    scene_submit(&scene, thread, 10000, WORK_KERNEL, 10010, 10100, frames);
    return scene;
}

static void expect(struct scene *scene, enum cause cause, int64_t micros, uint32_t line) {
    const struct device_report *device = scene_explain(scene, true);
    assert_micros(device->whole.causes[cause], micros);
    assert_int_equal(device->evidence[cause].sites[0].site.line, line);
    scene_free(scene);
}

static void write_log(struct scene *scene, int64_t start, int64_t end, uint64_t bytes,
                      const char *frames) {
    uint32_t target = scene_target(scene, TARGET_FILE, "/runs/train.log");
    struct call *call = scene_call(scene, MAIN, CALL_WRITE, start, end, frames);
    call->target = target;
    call->bytes = bytes;
}

TEST(busy_is_a_union_and_a_lone_copy_is_idle) {
    struct scene scene = scene_create();
    scene_submit(&scene, MAIN, 0, WORK_KERNEL, 100, 300, LAUNCH);
    scene_submit(&scene, MAIN, 10, WORK_KERNEL, 200, 400, LAUNCH);
    scene_submit(&scene, MAIN, 20, WORK_UPLOAD, 350, 600, "train.py:9:main")->size = 1 << 20;
    scene_submit(&scene, MAIN, 30, WORK_DEVICE_COPY, 600, 700, LAUNCH);
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.window_ns, 600);
    assert_micros(device->whole.busy_ns, 400);
    assert_micros(device->whole.causes[CAUSE_TRANSFER], 200);
    assert_int_equal(device->evidence[CAUSE_TRANSFER].sites[0].site.line, 9);
    assert_int_equal(device->whole.kernels.count, 2);
    assert_int_equal(device->whole.uploads.all.bytes, 1 << 20);
    scene_free(&scene);
}

TEST(a_copy_that_nothing_waited_for_is_idle_but_not_avoidable) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_submit(&scene, HELPER, 90, WORK_UPLOAD, 100, 3100, "prefetch.py:3:run")->size = 1 << 20;
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.causes[CAUSE_TRANSFER], 3000);
    assert_int_equal(device->evidence[CAUSE_TRANSFER].avoidable_ns, 0);
    scene_free(&scene);
}

TEST(only_the_part_of_a_call_that_the_gpu_waited_for_is_blamed) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    write_log(&scene, 20, 9000, 10, "train.py:20:main");
    expect(&scene, CAUSE_LOGGING, 8900, 20);
}

TEST(another_threads_calls_are_not_blamed) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_call(&scene, MAIN, CALL_SLEEP, 50, 10000, "train.py:21:main");
    scene_call(&scene, HELPER, CALL_WRITE, 50, 10000, "train.py:30:report")->flags =
        CALL_STANDARD_STREAM;
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.causes[CAUSE_HOST_WAIT], 9900);
    assert_int_equal(device->whole.causes[CAUSE_LOGGING], 0);
    scene_free(&scene);
}

TEST(samples_split_the_time_between_calls) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_sample(&scene, MAIN, 50, "train.py:40:main"); /* while the GPU was busy */
    scene_sample(&scene, MAIN, 2000, FETCH " data.py:5:__getitem__");
    scene_sample(&scene, MAIN, 4000, FETCH " data.py:5:__getitem__");
    scene_sample(&scene, MAIN, 8000, "train.py:41:main");
    const struct device_report *device = scene_explain(&scene, true);
    const struct cause_evidence *loading = &device->evidence[CAUSE_DATA_LOADING];
    assert_micros(loading->ns, 6600);
    assert_string_equal(loading->sites[0].site.file, "data.py");
    assert_int_equal(loading->entry.line, 8);
    assert_int_equal(loading->loading, LOADING_IN_TRAINING_THREAD);
    assert_micros(device->whole.causes[CAUSE_HOST_COMPUTE], 3300);
    assert_int_equal(device->evidence[CAUSE_HOST_COMPUTE].sites[0].site.line, 41);
    scene_free(&scene);
}

TEST(a_long_stretch_with_no_samples_is_unknown) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    expect(&scene, CAUSE_UNKNOWN, 9900, 0);
}

TEST(where_sampling_is_denied_it_is_inferred_to_be_cpu_work) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene.analysis->catalog.processes.items[1].sampling_denied = 1;
    expect(&scene, CAUSE_HOST_COMPUTE, 9900, 0);
}

TEST(a_wait_with_a_purpose_keeps_it_and_the_waker_is_evidence) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_call(&scene, MAIN, CALL_POLL, 50, 10000, LOADER)->object = 77;
    scene_sample(&scene, WORKER, 5000, "data.py:6:__getitem__");
    scene_call(&scene, WORKER, CALL_WRITE, 9990, 9995, "data.py:1:feed")->object = 77;
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.causes[CAUSE_DATA_LOADING], 9900);
    assert_int_equal(device->evidence[CAUSE_DATA_LOADING].sites[0].site.line, 8);
    assert_int_equal(device->worker_activity.hottest[0].site.line, 6);
    scene_free(&scene);
}

TEST(a_wait_with_no_purpose_takes_its_wakers) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    uint32_t file = scene_target(&scene, TARGET_FILE, "/data/1.jpg");
    scene_call(&scene, MAIN, CALL_WAIT, 50, 10000, LOOP)->object = 0x1000;
    scene_call(&scene, HELPER, CALL_READ, 0, 9990, "data.py:7:fill")->target = file;
    scene_call(&scene, HELPER, CALL_WAKE, 9990, 9991, "data.py:8:fill")->object = 0x1000;
    /* A fork's signal on its own copy of the address. */
    scene_call(&scene, WORKER, CALL_WAKE, 9995, 9996, "other.py:1:run")->object = 0x1000;
    expect(&scene, CAUSE_DATA_LOADING, 9890, 7);
}

TEST(a_wait_that_timed_out_has_no_waker) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    struct call *wait = scene_call(&scene, MAIN, CALL_WAIT, 50, 10000, LOOP);
    wait->object = 0x1000;
    wait->flags = CALL_FAILED;
    scene_call(&scene, HELPER, CALL_WAKE, 9990, 9991, "data.py:8:fill")->object = 0x1000;
    expect(&scene, CAUSE_HOST_WAIT, 9900, 8);
}

TEST(autograds_wait_leads_to_the_main_thread_whose_line_it_borrows) {
    struct scene scene = gap_ended_by(HELPER, NULL);
    write_log(&scene, 50, 9900, 10, "train.py:11:main");
    scene_call(&scene, MAIN, CALL_WAKE, 9900, 9901, BACKWARD)->object = 0x2000;
    scene_call(&scene, HELPER, CALL_WAIT, 0, 9950, NULL)->object = 0x2000;
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.causes[CAUSE_LOGGING], 9800);
    assert_micros(device->evidence[CAUSE_LAUNCH].sites[0].ns, 110);
    assert_int_equal(device->evidence[CAUSE_LAUNCH].sites[0].site.line, 12);
    scene_free(&scene);
}

TEST(dispatch_after_a_sync_is_the_syncs_but_logging_is_not) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_call(&scene, MAIN, CALL_SYNC, 20, 120, "train.py:15:main");
    write_log(&scene, 120, 9950, 10, "train.py:16:main");
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.causes[CAUSE_LOGGING], 9830);
    assert_micros(device->whole.causes[CAUSE_SYNC], 20 + 50 + 5 + 5);
    assert_int_equal(device->evidence[CAUSE_SYNC].sites[0].site.line, 15);
    scene_free(&scene);
}

static void expect_work_before_a_write(uint64_t bytes, enum cause cause) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_sample(&scene, MAIN, 5000, "train.py:19:main train.py:19:<genexpr>");
    write_log(&scene, 9900, 10000, bytes, "train.py:20:main");
    expect(&scene, cause, cause == CAUSE_LOGGING ? 9900 : 9800, 19);
}

TEST(cpu_work_just_before_a_write_is_logging_only_if_the_text_is_long_enough) {
    expect_work_before_a_write(200000, CAUSE_LOGGING);
    expect_work_before_a_write(20, CAUSE_HOST_COMPUTE);
}

TEST(a_progress_bar_is_not_blamed_for_the_iterator_that_it_wraps) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_sample(&scene, MAIN, 5000,
                 LOOP " /env/site-packages/tqdm/std.py:1:__iter__ gen.py:4:make");
    expect(&scene, CAUSE_HOST_COMPUTE, 9900, 4);
}

TEST(a_folder_named_like_a_library_is_still_the_users) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_sample(&scene, MAIN, 5000,
                 "/home/rich/wandb/a.py:3:main /home/rich/env/site-packages/numpy/x.py:9:sort");
    expect(&scene, CAUSE_HOST_COMPUTE, 9900, 3);
}

TEST(work_that_starts_long_after_its_launch_is_unknown) {
    struct scene scene = scene_create();
    scene_submit(&scene, MAIN, 0, WORK_KERNEL, 10, 100, LAUNCH);
    scene_submit(&scene, MAIN, 10, WORK_KERNEL, 5000, 5100, LAUNCH);
    expect(&scene, CAUSE_UNKNOWN, 4900, 0);
}

TEST(work_with_no_record_of_its_launch_is_unknown) {
    struct scene scene = scene_create();
    scene_submit(&scene, MAIN, 0, WORK_KERNEL, 10, 100, LAUNCH);
    write_log(&scene, 20, 400, 10, "train.py:20:main");
    scene_submit(&scene, MAIN, 400, WORK_KERNEL, 410, 500, LAUNCH)->correlation = 999;
    expect(&scene, CAUSE_UNKNOWN, 310, 0);
}

TEST(a_launch_with_no_device_record_is_a_hole_not_the_hosts_fault) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_call(&scene, MAIN, CALL_LAUNCH, 10, 15, LAUNCH)->correlation = 500;
    write_log(&scene, 20, 9000, 10, "train.py:20:main");
    const struct device_report *device = scene_explain(&scene, true);
    assert_micros(device->whole.hole_ns, 9910);
    assert_int_equal(scene.report.notes.items[0].kind, NOTE_ORPHANS);
    scene_free(&scene);
}

TEST(launches_captured_into_a_graph_leave_no_hole) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_call(&scene, MAIN, CALL_CAPTURE_BEGIN, 6, 8, NULL)->correlation = 499;
    scene_call(&scene, MAIN, CALL_LAUNCH, 10, 15, LAUNCH)->correlation = 500;
    scene_call(&scene, MAIN, CALL_CAPTURE_END, 16, 18, NULL)->correlation = 501;
    write_log(&scene, 20, 9000, 10, "train.py:20:main");
    expect(&scene, CAUSE_LOGGING, 8900, 20);
}

TEST(a_stretch_with_lost_events_is_unknown) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_call(&scene, MAIN, (enum call_kind)CALL_LOST, 50, 10000, NULL)->count = 42;
    scene_sample(&scene, MAIN, 5000, FETCH);
    assert_micros(scene_explain(&scene, true)->whole.causes[CAUSE_UNKNOWN], 9900);
    assert_int_equal(scene.report.lost_events, 42);
    scene_free(&scene);
}

TEST(nothing_past_the_watermark_of_a_cut_recording_is_idle) {
    struct scene scene = gap_ended_by(MAIN, LAUNCH);
    scene_watermark(&scene, 5000);
    const struct device_report *device = scene_explain(&scene, false);
    assert_micros(device->whole.window_ns, 90);
    assert_int_equal(device->whole.idle_ns, 0);
    scene_free(&scene);
}

static void expect_work_between_a_read_and_an_upload(uint64_t bytes, enum cause cause) {
    struct scene scene = scene_create();
    uint32_t file = scene_target(&scene, TARGET_FILE, "/data/1.z");
    scene_submit(&scene, MAIN, 0, WORK_KERNEL, 10, 100, LAUNCH);
    struct call *read = scene_call(&scene, MAIN, CALL_READ, 20, 100, "train.py:5:main");
    read->target = file;
    read->bytes = bytes;
    scene_sample(&scene, MAIN, 5000, "train.py:6:main");
    scene_submit(&scene, MAIN, 10000, WORK_UPLOAD, 10010, 10100, "train.py:7:main");
    expect(&scene, cause, 9900, 6);
}

TEST(cpu_work_between_reading_samples_and_uploading_is_loading) {
    expect_work_between_a_read_and_an_upload(100000, CAUSE_DATA_LOADING);
    expect_work_between_a_read_and_an_upload(3, CAUSE_HOST_COMPUTE);
}

static void expect_work_in_a_function_that_reads(uint64_t bytes, enum cause cause) {
    struct scene scene = scene_create();
    uint32_t file = scene_target(&scene, TARGET_FILE, "/data/file");
    for (int64_t at = 0; at < 100000; at += 10000) {
        scene_submit(&scene, MAIN, at, WORK_KERNEL, at + 10, at + 100, LAUNCH);
        struct call *read = scene_call(&scene, MAIN, CALL_READ, at + 20, at + 30, LOOP " a.py:1:f");
        read->target = file;
        read->bytes = bytes;
        scene_sample(&scene, MAIN, at + 5000, LOOP " a.py:2:f");
    }
    expect(&scene, cause, 9 * 9900, 2);
}

TEST(a_function_that_reads_only_a_setting_is_not_a_loader) {
    expect_work_in_a_function_that_reads(100000, CAUSE_DATA_LOADING);
    expect_work_in_a_function_that_reads(3, CAUSE_HOST_COMPUTE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_is_a_union_and_a_lone_copy_is_idle),
        cmocka_unit_test(a_copy_that_nothing_waited_for_is_idle_but_not_avoidable),
        cmocka_unit_test(only_the_part_of_a_call_that_the_gpu_waited_for_is_blamed),
        cmocka_unit_test(another_threads_calls_are_not_blamed),
        cmocka_unit_test(samples_split_the_time_between_calls),
        cmocka_unit_test(a_long_stretch_with_no_samples_is_unknown),
        cmocka_unit_test(where_sampling_is_denied_it_is_inferred_to_be_cpu_work),
        cmocka_unit_test(a_wait_with_a_purpose_keeps_it_and_the_waker_is_evidence),
        cmocka_unit_test(a_wait_with_no_purpose_takes_its_wakers),
        cmocka_unit_test(a_wait_that_timed_out_has_no_waker),
        cmocka_unit_test(autograds_wait_leads_to_the_main_thread_whose_line_it_borrows),
        cmocka_unit_test(dispatch_after_a_sync_is_the_syncs_but_logging_is_not),
        cmocka_unit_test(cpu_work_just_before_a_write_is_logging_only_if_the_text_is_long_enough),
        cmocka_unit_test(a_progress_bar_is_not_blamed_for_the_iterator_that_it_wraps),
        cmocka_unit_test(a_folder_named_like_a_library_is_still_the_users),
        cmocka_unit_test(work_that_starts_long_after_its_launch_is_unknown),
        cmocka_unit_test(work_with_no_record_of_its_launch_is_unknown),
        cmocka_unit_test(a_launch_with_no_device_record_is_a_hole_not_the_hosts_fault),
        cmocka_unit_test(launches_captured_into_a_graph_leave_no_hole),
        cmocka_unit_test(a_stretch_with_lost_events_is_unknown),
        cmocka_unit_test(nothing_past_the_watermark_of_a_cut_recording_is_idle),
        cmocka_unit_test(cpu_work_between_reading_samples_and_uploading_is_loading),
        cmocka_unit_test(a_function_that_reads_only_a_setting_is_not_a_loader),
    };
    return cmocka_run_group_tests_name("ledger", tests, NULL, NULL);
}
