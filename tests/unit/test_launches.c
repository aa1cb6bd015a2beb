/* What is advised for a launch-bound job, and its gain against the same job with the fix. */
#include "diagnose/list.h"
#include "model_job.h"

#define LAYER LOOP_LINE(20) " " TORCH "nn/modules/module.py:1:_call_impl"
#define BACKWARD LOOP_LINE(22) " " TORCH "_tensor.py:1:backward"
#define ZERO_GRAD LOOP_LINE(21) " " TORCH "optim/optimizer.py:1:zero_grad"
#define ADAM OPTIMIZER " " TORCH "optim/adam.py:1:"

enum { LAYERS = 60, DISPATCH = 20, PARAMETER_VISIT = 4 };

struct recipe {
    int64_t kernel;
    int updates; /* 0 for a fused optimizer */
    const char *reads_back_in;
    int steps_between_read_backs;
    int read_backs;
    bool zeroes;
    bool pads;
    bool blocks;
    bool detects_anomalies;
};

static struct work *launch(struct model_job *job, const struct recipe *recipe, const char *frames) {
    job_compute(job, DISPATCH, frames);
    return job_launch(job, recipe->kernel, frames);
}

static void run_forward(struct model_job *job, const struct recipe *recipe, int step) {
    for (int i = 0; i < LAYERS; i++) {
        if (recipe->detects_anomalies)
            job_compute(job, 2 * (int64_t)DISPATCH,
                        LAYER " " TORCH "fx/traceback.py:1:format_stack");
        struct work *work = launch(job, recipe, LAYER);
        work->size = 1 + (uint64_t)(recipe->pads ? step % 20 : i);
        work->flags |= WORK_HAS_SHAPE;
        work_set_shape(work, 128, 32, 0);
    }
}

static void run_step(struct model_job *job, const struct recipe *recipe, int step) {
    run_forward(job, recipe, step);
    for (int i = 0; i < recipe->read_backs && step % (recipe->steps_between_read_backs + 1) == 0;
         i++)
        job_read_back(job, recipe->reads_back_in);
    job_compute(job, (int64_t)LAYERS * PARAMETER_VISIT, ZERO_GRAD);
    for (int i = 0; recipe->zeroes && i < LAYERS; i++)
        launch(job, recipe, ZERO_GRAD);
    for (int i = 0; i < LAYERS; i++) {
        for (int kernel = 0; kernel < 1 + recipe->zeroes + 2 * recipe->detects_anomalies; kernel++)
            launch(job, recipe, BACKWARD);
        if (recipe->detects_anomalies)
            job_read_back(job, BACKWARD);
    }
    for (int i = 0; i < MAX(recipe->updates, 1); i++)
        launch(job, recipe, recipe->updates ? ADAM "_single_tensor_adam" : ADAM "_fused_adam");
}

static const struct device_report *run(struct model_job *job, struct recipe recipe) {
    *job = job_create();
    job->launches_block = recipe.blocks;
    struct catalog *catalog = &job->scene.analysis->catalog;
    if (recipe.blocks)
        catalog->processes.items[1].environment =
            (uint32_t)VEC_PUSH(&catalog->strings, format_text("CUDA_LAUNCH_BLOCKING=1\n"));
    recipe.kernel = recipe.kernel ? recipe.kernel : 3;
    for (int step = 0; step < 60; step++)
        run_step(job, &recipe, step);
    return job_explain(job);
}

static void assert_gain(struct recipe before, const struct diagnosis *diagnosis,
                        struct recipe after) {
    struct model_job job;
    struct model_job fixed;
    const struct device_report *device = run(&job, before);
    assert_int_equal(job.scene.report.bottlenecks.count, 1);
    const struct cause_evidence *idle =
        &device->evidence[job.scene.report.bottlenecks.items->cause];
    assert_string_equal(idle->diagnosis->id, diagnosis->id);
    assert_near(idle->predicted_speedup, step_micros(device) / step_micros(run(&fixed, after)),
                0.1);
    scene_free(&job.scene);
    scene_free(&fixed.scene);
}

static struct launches survey(struct recipe recipe) {
    struct model_job job;
    struct launches launches = run(&job, recipe)->launches;
    scene_free(&job.scene);
    return launches;
}

TEST(small_fixes_come_first_with_their_own_gain) {
    assert_gain((struct recipe){.updates = 120}, &UNFUSED_OPTIMIZER, (struct recipe){0});
    assert_gain((struct recipe){.zeroes = true}, &ZEROED_GRADIENTS, (struct recipe){0});
    struct launches plain = survey((struct recipe){0});
    assert_true(plain.optimizer == OPTIMIZER_FUSED);
    assert_true(plain.speedups[REMEDY_FUSE] == 0 && plain.speedups[REMEDY_SET_TO_NONE] == 0);
}

TEST(a_debugging_switch_is_one_finding_with_its_gain) {
    assert_gain((struct recipe){.kernel = 30, .blocks = true}, &BLOCKING_LAUNCHES,
                (struct recipe){.kernel = 30});
    assert_gain((struct recipe){.kernel = 40, .detects_anomalies = true}, &ANOMALY_MODE,
                (struct recipe){.kernel = 40});
    assert_int_equal(survey((struct recipe){.kernel = 40, .detects_anomalies = true}).anomaly_cause,
                     CAUSE_SYNC);
}

TEST(gaps_are_divided_among_the_parts_of_a_step) {
    struct launches launches = survey((struct recipe){.updates = 2 * LAYERS});
    double forward = (double)launches.idle_ns[PART_FORWARD];
    assert_near((double)launches.idle_ns[PART_BACKWARD], forward, 0.1);
    assert_near((double)launches.idle_ns[PART_OPTIMIZER], 2 * forward, 0.1);
    assert_near(launches.eager[PART_OPTIMIZER], 2 * LAYERS, 0.02);
}

static bool allows_graph(struct recipe recipe) {
    return survey(recipe).speedups[REMEDY_GRAPH] > 0;
}

TEST(a_graph_needs_fixed_shapes_and_no_read_back_inside) {
    assert_true(allows_graph((struct recipe){0}));
    assert_false(allows_graph((struct recipe){.pads = true}));
    assert_false(allows_graph((struct recipe){.read_backs = 1, .reads_back_in = LAYER}));
    assert_true(allows_graph((struct recipe){.read_backs = 1, .reads_back_in = LOOP_LINE(35)}));
    assert_false(allows_graph((struct recipe){.read_backs = 30, .reads_back_in = LOOP_LINE(35)}));
    assert_true(allows_graph((struct recipe){
        .read_backs = 90, .reads_back_in = LOOP_LINE(35), .steps_between_read_backs = 19}));
}

TEST(a_graph_saves_no_more_than_the_gaps) {
    struct model_job job;
    const struct device_report *device =
        run(&job, (struct recipe){.read_backs = 2, .reads_back_in = LOOP_LINE(35)});
    double saved = report_window_ns(device) * (1 - 1 / device->launches.speedups[REMEDY_GRAPH]);
    assert_true(saved > 0 && saved <= (double)device->evidence[CAUSE_LAUNCH].ns + 1);
    scene_free(&job.scene);
}

TEST(a_batch_is_free_only_while_its_kernels_fit_in_the_gaps) {
    struct launches tiny = survey((struct recipe){.kernel = 3});
    assert_int_equal(tiny.batch_factor, 4);
    assert_near(tiny.speedups[REMEDY_BATCH], 4, 0.01);
    assert_int_equal(survey((struct recipe){.kernel = 14}).batch_factor, 2);
    assert_int_equal(survey((struct recipe){.kernel = 21}).batch_factor, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_fixes_come_first_with_their_own_gain),
        cmocka_unit_test(a_debugging_switch_is_one_finding_with_its_gain),
        cmocka_unit_test(gaps_are_divided_among_the_parts_of_a_step),
        cmocka_unit_test(a_graph_needs_fixed_shapes_and_no_read_back_inside),
        cmocka_unit_test(a_graph_saves_no_more_than_the_gaps),
        cmocka_unit_test(a_batch_is_free_only_while_its_kernels_fit_in_the_gaps),
    };
    return cmocka_run_group_tests_name("launches", tests, NULL, NULL);
}
