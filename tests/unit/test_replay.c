/* Predictions, each against the same job run again with its fix. */
#include "diagnose/list.h"
#include "model_job.h"

struct recipe {
    int steps;
    int kernels;
    int64_t kernel;
    int64_t loading;
    int64_t upload;
    int64_t logging;
    int64_t logging_growth; /* from each step to the next */
    int64_t saving;         /* once in 1,000 steps */
    int layer_syncs;
    uint8_t sync_flags;
    bool reads_loss;
};

static void run_step(struct model_job *job, const struct recipe *recipe, int step) {
    job_compute(job, recipe->loading, IN_DATASET);
    if (recipe->upload)
        job_upload(job, recipe->upload, LOOP_LINE(11));
    for (int i = 0; i < recipe->kernels; i++) {
        job_launch(job, recipe->kernel, LOOP_LINE(20));
        if (i < recipe->layer_syncs)
            job_sync(job, LOOP_LINE(21))->flags = recipe->sync_flags;
    }
    job_launch(job, recipe->kernel, OPTIMIZER);
    if (recipe->reads_loss)
        job_sync(job, LOOP_LINE(35));
    job_compute(job, recipe->logging + step * recipe->logging_growth, IN_LOGGER);
    if (step % 1000 == 999)
        job_compute(job, recipe->saving, LOOP_LINE(50) " " TORCH "serialization.py:1:save");
}

static const struct device_report *run(struct model_job *job, struct recipe recipe) {
    *job = job_create();
    for (int step = 0; step < (recipe.steps ? recipe.steps : 200); step++)
        run_step(job, &recipe, step);
    return job_explain(job);
}

static double step_of(struct recipe recipe) {
    struct model_job job;
    double step = step_micros(run(&job, recipe));
    scene_free(&job.scene);
    return step;
}

static void assert_predicts(struct recipe before, enum cause cause, struct recipe after) {
    struct model_job job;
    const struct device_report *device = run(&job, before);
    assert_true(device->replay.is_sound);
    assert_near(device->evidence[cause].predicted_speedup, step_micros(device) / step_of(after),
                0.02);
    scene_free(&job.scene);
}

TEST(removing_a_cost_buys_its_time) {
    struct recipe after = {.kernels = 9, .kernel = 1000, .reads_loss = true};
    struct recipe before = after;
    before.logging = 15000;
    assert_predicts(before, CAUSE_LOGGING, after);
}

TEST(work_that_was_hidden_surfaces) {
    struct recipe after = {.kernels = 9, .kernel = 1000, .loading = 16000};
    struct recipe before = after;
    before.logging = 20000;
    assert_predicts(before, CAUSE_LOGGING, after);
}

TEST(a_blocking_upload_goes_with_its_sync) {
    struct recipe after = {.kernels = 9, .kernel = 1000, .logging = 4000};
    struct recipe before = after;
    before.upload = 6000;
    assert_predicts(before, CAUSE_TRANSFER, after);
}

TEST(gains_do_not_add) {
    struct recipe after = {.kernels = 9, .kernel = 1000, .reads_loss = true};
    struct recipe before = after;
    before.logging = before.upload = 10000;
    struct model_job job;
    const struct device_report *device = run(&job, before);
    assert_near(device->evidence[CAUSE_LOGGING].predicted_speedup, 1.5, 0.02);
    assert_near(device->evidence[CAUSE_TRANSFER].predicted_speedup, 1.5, 0.02);
    assert_near(device->all_fixes_speedup, step_micros(device) / step_of(after), 0.02);
    scene_free(&job.scene);
}

TEST(a_dropped_sync_lets_launches_run_ahead) {
    struct recipe after = {.kernels = 100, .kernel = 20};
    struct recipe before = after;
    before.layer_syncs = 100;
    assert_predicts(before, CAUSE_SYNC, after);
}

TEST(a_sync_that_the_host_needs_is_not_dropped) {
    struct model_job job;
    const struct cause_evidence *evidence =
        &run(&job,
             (struct recipe){
                 .kernels = 100, .kernel = 20, .layer_syncs = 100, .sync_flags = CALL_SHAPES})
             ->evidence[CAUSE_SYNC];
    assert_ptr_equal(evidence->diagnosis, &DATA_DEPENDENT_SHAPES);
    assert_true(evidence->predicted_speedup == 0);
    scene_free(&job.scene);
}

TEST(many_checks_become_one) {
    struct recipe after = {.kernels = 100, .kernel = 20, .reads_loss = true};
    assert_predicts(
        (struct recipe){
            .kernels = 100, .kernel = 20, .layer_syncs = 100, .sync_flags = CALL_DECIDES},
        CAUSE_SYNC, after);
}

TEST(a_sync_that_exposes_a_cost_is_its_other_fix) {
    struct recipe after = {.kernels = 9, .kernel = 1000, .logging = 8000};
    struct recipe before = after;
    before.reads_loss = true;
    struct model_job job;
    const struct device_report *device = run(&job, before);
    assert_int_equal(device->evidence[CAUSE_LOGGING].exposing_sync.line, 35);
    assert_near(device->evidence[CAUSE_LOGGING].speedup_without_sync,
                step_micros(device) / step_of(after), 0.02);
    scene_free(&job.scene);
}

TEST(halving_the_device_helps_only_until_the_host_holds_it_up) {
    struct recipe before = {.kernels = 9, .kernel = 1000, .logging = 7000};
    struct model_job job;
    const struct replay_summary *replay = &run(&job, before)->replay;
    assert_near((double)replay->device_halved_ns / (double)replay->measured_ns, 0.71, 0.02);
    scene_free(&job.scene);
}

TEST(a_long_run_is_predicted_from_excerpts) {
    struct recipe after = {.steps = 4500, .kernels = 99, .kernel = 20, .reads_loss = true};
    struct recipe before = after;
    before.saving = 2000000;
    struct model_job job;
    const struct device_report *device = run(&job, before);
    assert_true(device->replay.measured_ns < device->whole.window_ns * 3 / 4);
    assert_near(device->evidence[CAUSE_CHECKPOINT].predicted_speedup,
                step_micros(device) / step_of(after), 0.02);
    scene_free(&job.scene);
}

TEST(a_replay_that_misses_predicts_nothing) {
    struct model_job job = job_create();
    for (int step = 0; step < 50; step++) {
        job.device_free = job.clock + 5000;
        run_step(
            &job,
            &(struct recipe){.kernels = 9, .kernel = 1000, .logging = 9000, .reads_loss = true},
            step);
    }
    const struct device_report *device = job_explain(&job);
    assert_false(device->replay.is_sound);
    assert_int_equal(job.scene.report.bottlenecks.items[0].cause, CAUSE_LOGGING);
    assert_true(job.scene.report.bottlenecks.items[0].predicted_speedup == 0);
    scene_free(&job.scene);
}

TEST(a_wait_for_another_stream_is_inferred) {
    struct scene scene = scene_create();
    VEC_PUSH(&scene.analysis->catalog.streams, (struct stream){1, 1, 8});
    for (int64_t at = 1000; at < 1000000; at += 10000) {
        scene_submit(&scene, MAIN, at, WORK_KERNEL, at + 10, at + 5000, LOOP_LINE(20))->stream = 2;
        scene_submit(&scene, MAIN, at + 10, WORK_KERNEL, at + 5003, at + 9980, OPTIMIZER);
        scene_call(&scene, MAIN, CALL_SYNC, at + 20, at + 9990, LOOP_LINE(35));
    }
    const struct replay_summary *replay = &scene_explain(&scene, true)->replay;
    assert_near((double)replay->unchanged_ns, (double)replay->measured_ns, 0.0005);
    assert_near((double)replay->device_halved_ns, (double)replay->measured_ns / 2, 0.01);
    scene_free(&scene);
}

TEST(only_a_cause_that_grows_has_drift) {
    struct model_job job;
    const struct device_report *device = run(&job, (struct recipe){.kernels = 9,
                                                                   .kernel = 1000,
                                                                   .loading = 5000,
                                                                   .logging_growth = 100,
                                                                   .reads_loss = true});
    assert_in_range(device->evidence[CAUSE_LOGGING].drift.first_ns, MILLISECOND, 4 * MILLISECOND);
    assert_in_range(device->evidence[CAUSE_LOGGING].drift.last_ns, 15 * MILLISECOND,
                    20 * MILLISECOND);
    assert_int_equal(device->evidence[CAUSE_DATA_LOADING].drift.last_ns, 0);
    scene_free(&job.scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(removing_a_cost_buys_its_time),
        cmocka_unit_test(work_that_was_hidden_surfaces),
        cmocka_unit_test(a_blocking_upload_goes_with_its_sync),
        cmocka_unit_test(gains_do_not_add),
        cmocka_unit_test(a_dropped_sync_lets_launches_run_ahead),
        cmocka_unit_test(a_sync_that_the_host_needs_is_not_dropped),
        cmocka_unit_test(many_checks_become_one),
        cmocka_unit_test(a_sync_that_exposes_a_cost_is_its_other_fix),
        cmocka_unit_test(halving_the_device_helps_only_until_the_host_holds_it_up),
        cmocka_unit_test(a_long_run_is_predicted_from_excerpts),
        cmocka_unit_test(a_replay_that_misses_predicts_nothing),
        cmocka_unit_test(a_wait_for_another_stream_is_inferred),
        cmocka_unit_test(only_a_cause_that_grows_has_drift),
    };
    return cmocka_run_group_tests_name("replay", tests, NULL, NULL);
}
