/* How a run is divided into phases, and each fix's gain against the same job with the fix. */
#include "diagnose/findings.h"
#include "diagnose/list.h"
#include "model_job.h"

#define PACKAGES "/env/lib/python3.12/site-packages/"
#define MODEL " " TORCH "nn/modules/module.py:1:_call_impl"
#define BACKWARD LOOP_LINE(22) " " TORCH "autograd/__init__.py:1:backward"
#define SAVE LOOP_LINE(60) " " TORCH "serialization.py:1:save"
#define NAMED LOOP_LINE(50) " train.py:5:validate"
#define ROLLOUT                                                                                    \
    LOOP_LINE(50)                                                                                  \
    " " PACKAGES "stable_baselines3/common/"                                                       \
    "on_policy_algorithm.py:1:collect_rollouts"

/* Each kernel takes a millisecond, so a step with one micro-batch takes three. */
enum { STEPS = 120, KERNEL = 1000, DISPATCH = 20, LAYERS = 4 };

struct recipe {
    const char *forward; /* the stack that calls the model in training, if not the usual one */
    const char *loop;    /* and in the other loop */
    int every;
    int batches;
    int64_t kernel; /* of that loop, if not as long as training's */
    int64_t environment;
    bool loops_first;
    int micro_batches;
    int saves_every;
};

static const char *under(const char *stack, const char *rest) {
    static char frames[512];
    snprintf(frames, sizeof frames, "%s%s", stack, rest);
    return frames;
}

static void run_loop(struct model_job *job, const struct recipe *recipe) {
    for (int batch = 0; batch < recipe->batches; batch++) {
        for (int layer = 0; layer < (recipe->kernel ? LAYERS : 1); layer++) {
            job_compute(job, recipe->kernel ? 5 * DISPATCH / 2 : DISPATCH,
                        under(recipe->loop, MODEL));
            job_launch(job, recipe->kernel ? recipe->kernel : KERNEL, under(recipe->loop, MODEL));
        }
        job_read_back(job, recipe->loop);
        job_compute(job, recipe->environment,
                    under(recipe->loop, " " PACKAGES "gymnasium/core.py:1:step"));
    }
}

static void run_step(struct model_job *job, const struct recipe *recipe) {
    for (int i = 0; i < MAX(recipe->micro_batches, 1); i++) {
        job_launch(job, KERNEL, under(recipe->forward ? recipe->forward : LOOP_LINE(20), MODEL));
        job_launch(job, KERNEL, BACKWARD);
    }
    job_launch(job, KERNEL, OPTIMIZER);
    job_sync(job, LOOP_LINE(31));
}

static const struct device_report *run(struct model_job *job, struct recipe recipe) {
    *job = job_create();
    for (int step = 1; step <= STEPS; step++) {
        if (recipe.loops_first && step % recipe.every == 1)
            run_loop(job, &recipe);
        run_step(job, &recipe);
        if (recipe.loop && !recipe.loops_first && step % recipe.every == 0)
            run_loop(job, &recipe);
        if (recipe.saves_every && step % recipe.saves_every == recipe.saves_every / 2)
            job_call(job, CALL_WRITE, 30 * (int64_t)KERNEL, SAVE);
    }
    return job_explain(job);
}

static double loop_ns(const struct device_report *device) {
    int64_t ns = 0;
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++)
        ns += device->phases[phase].ns;
    return (double)ns;
}

static finding_list expect_first(const struct model_job *job, const char *id) {
    finding_list findings = findings_of(&job->scene.report);
    assert_true(findings.count);
    assert_string_equal(findings.items->diagnosis->id, id);
    return findings;
}

TEST(evaluation_is_told_from_training_however_it_is_written) {
    static const struct recipe RECIPES[] = {
        {.loop = NAMED, .every = 20, .batches = 30},
        {.loop = NAMED, .every = 2, .batches = 3},
        {.loop = NAMED, .every = 10, .batches = 1},
        {.loop = LOOP_LINE(51), .every = 20, .batches = 30},
        {.loop = LOOP_LINE(20), .every = 20, .batches = 30},
        {.loop = LOOP_LINE(9) " " PACKAGES "transformers/trainer.py:1:evaluate",
         .every = 1,
         .batches = 1},
        {"train.py:1:test_speed train.py:20:main", "train.py:1:test_speed " NAMED, .every = 20,
         .batches = 30},
    };
    for (const struct recipe *recipe = RECIPES; recipe < RECIPES + COUNT_OF(RECIPES); recipe++) {
        struct model_job job;
        const struct device_report *device = run(&job, *recipe);
        const struct phase_figures *evaluation = &device->phases[PHASE_EVALUATION];
        assert_int_equal(evaluation->passes, STEPS / recipe->every);
        assert_int_equal(evaluation->steps, STEPS / recipe->every * recipe->batches);
        assert_micros(evaluation->busy_ns, (int64_t)evaluation->steps * KERNEL);
        assert_near(report_training_step_ns(device), 3.0 * KERNEL * MICROSECOND, 0.03);
        scene_free(&job.scene);
    }
}

TEST(what_each_step_needs_is_training_whatever_it_is_called) {
    static const struct recipe RECIPES[] = {
        {.forward = LOOP_LINE(20) " policy.py:7:evaluate"},
        {.loop = LOOP_LINE(51), .every = 1, .batches = 8},
        {.loop = LOOP_LINE(51), .every = 20, .batches = 1},
    };
    for (const struct recipe *recipe = RECIPES; recipe < RECIPES + COUNT_OF(RECIPES); recipe++) {
        struct model_job job;
        const struct device_report *device = run(&job, *recipe);
        assert_int_equal(device->phases[PHASE_EVALUATION].ns + device->phases[PHASE_OTHER].ns, 0);
        assert_null(device->parts[PHASE_TRAINING]);
        scene_free(&job.scene);
    }
}

TEST(the_phases_sum_to_the_run_and_a_step_has_its_micro_batches) {
    struct model_job job;
    const struct device_report *device =
        run(&job,
            (struct recipe){
                .loop = NAMED, .every = 20, .batches = 30, .micro_batches = 4, .saves_every = 30});
    struct phase_figures all = {0};
    for (enum phase_kind phase = 0; phase < PHASE_COUNT; phase++)
        phase_figures_add(&all, device->phases[phase]);
    assert_int_equal(all.busy_ns, device->whole.busy_ns);
    assert_near((double)all.ns, (double)(scene_time(job.clock) - scene_time(0)), 0.001);
    assert_float_equal(device->micro_batches, 4, 0.001);
    assert_int_equal(device->phases[PHASE_CHECKPOINT].passes, 4);
    assert_near((double)device->phases[PHASE_CHECKPOINT].ns, 4 * 30.0 * MILLISECOND, 0.01);
    assert_int_equal(device->parts[PHASE_EVALUATION]->recurrence.interval, 20);
    assert_true(device->parts[PHASE_TRAINING]->replay.is_sound);
    scene_free(&job.scene);
}

TEST(a_rarer_phase_gains_what_is_predicted) {
    static const struct {
        const char *id;
        struct recipe recipe;
    } CASES[] = {{"frequent_evaluation", {.loop = NAMED, .every = 10, .batches = 30}},
                 {"frequent_checkpoints", {.saves_every = 6}}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct model_job job, fixed;
        struct recipe recipe = CASES[i].recipe;
        double before = loop_ns(run(&job, recipe));
        finding_list findings = expect_first(&job, CASES[i].id);
        assert_int_equal(findings.count, 1);
        assert_non_null(strstr(findings.items->fix, "only one time in 10"));
        recipe.every *= 10;
        recipe.saves_every *= 10;
        assert_near(findings.items->predicted_speedup, before / loop_ns(run(&fixed, recipe)), 0.02);
        findings_free(&findings);
        scene_free(&job.scene);
        scene_free(&fixed.scene);
    }
}

TEST(a_single_save_gets_no_prediction) {
    struct model_job job;
    run(&job, (struct recipe){.saves_every = STEPS});
    finding_list findings = expect_first(&job, "frequent_checkpoints");
    assert_true(findings.items->predicted_speedup == 0);
    findings_free(&findings);
    scene_free(&job.scene);
}

TEST(tiny_evaluation_batches_are_enlarged_before_evaluation_is_made_rarer) {
    struct model_job job, fixed;
    struct recipe recipe = {.loop = NAMED, .every = 20, .batches = 512, .kernel = 3};
    const struct device_report *device = run(&job, recipe);
    finding_list findings = expect_first(&job, "small_evaluation_batch");
    assert_int_equal(findings.count, 1);
    recipe.batches /= (int)device->parts[PHASE_EVALUATION]->recurrence.batch_factor;
    assert_near(findings.items->predicted_speedup, loop_ns(device) / loop_ns(run(&fixed, recipe)),
                0.03);
    findings_free(&findings);
    scene_free(&job.scene);
    scene_free(&fixed.scene);
}

TEST(rollouts_are_a_phase_and_more_environments_shorten_them) {
    static const char *const LOOPS[] = {ROLLOUT, LOOP_LINE(51)};
    for (size_t i = 0; i < COUNT_OF(LOOPS); i++) {
        struct model_job job, fixed;
        struct recipe recipe = {.loop = LOOPS[i],
                                .every = 10,
                                .batches = 256,
                                .kernel = 3,
                                .environment = 110,
                                .loops_first = true};
        const struct device_report *device = run(&job, recipe);
        assert_int_equal(device->phases[PHASE_OTHER].passes, STEPS / recipe.every);
        finding_list findings = expect_first(&job, "few_environments");
        assert_non_null(strstr(findings.items->fix, "64"));
        recipe.batches /= 4;
        recipe.environment *= 4;
        assert_near(findings.items->predicted_speedup,
                    loop_ns(device) / loop_ns(run(&fixed, recipe)), 0.1);
        findings_free(&findings);
        scene_free(&job.scene);
        scene_free(&fixed.scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evaluation_is_told_from_training_however_it_is_written),
        cmocka_unit_test(what_each_step_needs_is_training_whatever_it_is_called),
        cmocka_unit_test(the_phases_sum_to_the_run_and_a_step_has_its_micro_batches),
        cmocka_unit_test(a_rarer_phase_gains_what_is_predicted),
        cmocka_unit_test(a_single_save_gets_no_prediction),
        cmocka_unit_test(tiny_evaluation_batches_are_enlarged_before_evaluation_is_made_rarer),
        cmocka_unit_test(rollouts_are_a_phase_and_more_environments_shorten_them),
    };
    return cmocka_run_group_tests_name("phases", tests, NULL, NULL);
}
