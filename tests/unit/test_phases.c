/* How a run is divided into phases, and each fix's gain against the same job with the fix. */
#include "diagnose/phases/less_often.h"
#include "phased_job.h"

static double loop_ns(const struct device_report *device) {
    int64_t ns = 0;
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++)
        ns += device->phases[phase].ns;
    return (double)ns;
}

TEST(evaluation_is_told_from_training_however_it_is_written) {
    static const struct recipe RECIPES[] = {
        {.loop = NAMED, .every = 20, .batches = 30},
        {.loop = NAMED, .every = 2, .batches = 3},
        {.loop = NAMED, .every = 10, .batches = 1},
        {.loop = LOOP_LINE(51), .every = 20, .batches = 30},
        {.loop = LOOP_LINE(20), .every = 20, .batches = 30},
        {.loop = LOOP_LINE(11), .every = 20, .batches = 30, .loops_first = true, .loads = true},
        {.loop = LOOP_LINE(9) " " PACKAGES "transformers/trainer.py:1:evaluate",
         .every = 1,
         .batches = 1},
        {"train.py:1:test_speed train.py:20:main", "train.py:1:test_speed " NAMED, .every = 20,
         .batches = 30},
    };
    for (const struct recipe *recipe = RECIPES; recipe < RECIPES + COUNT_OF(RECIPES); recipe++) {
        struct model_job job;
        const struct device_report *device = run_phases(&job, *recipe);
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
        const struct device_report *device = run_phases(&job, *recipe);
        assert_int_equal(device->phases[PHASE_EVALUATION].ns + device->phases[PHASE_OTHER].ns, 0);
        assert_null(device->parts[PHASE_TRAINING]);
        scene_free(&job.scene);
    }
}

TEST(the_phases_sum_to_the_run_and_a_step_has_its_micro_batches) {
    struct model_job job;
    const struct device_report *device = run_phases(
        &job,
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

TEST(a_micro_batch_counts_though_the_optimizer_runs_it) {
    for (int count = 2; count <= 4; count++) {
        struct model_job job;
        const struct device_report *device =
            run_phases(&job, (struct recipe){.loop = NAMED,
                                             .every = 20,
                                             .batches = 30,
                                             .micro_batches = count,
                                             .has_closure = true});
        assert_float_equal(device->micro_batches, count, 0.02);
        assert_int_equal(device->parts[PHASE_EVALUATION]->recurrence.interval, 20);
        scene_free(&job.scene);
    }
}

TEST(a_call_that_batches_cut_up_is_one_call) {
    struct model_job job = job_create();
    struct phase_visits visits = {.roles = &job.scene.analysis->roles,
                                  .accounts = &job.scene.analysis->accounts};
    struct marker markers[] = {{.stack = scene_stack(&job.scene, LOOP_LINE(20) MODEL)},
                               {.stack = scene_stack(&job.scene, BACKWARD)}};
    stack_roles_update(&job.scene.analysis->roles);
    for (int i = 0; i < 2 * LAYERS * STEPS; i++) {
        phase_visits_find(&visits, &markers[i / LAYERS % 2], 1);
        assert_int_equal(visits.list.items->phase, PHASE_TRAINING);
    }
    assert_int_equal(visits.backwards, STEPS);
    phase_visits_free(&visits);
    scene_free(&job.scene);
}

TEST(calls_with_no_work_between_them_are_counted) {
    struct model_job job = job_create();
    for (int step = 1; step <= STEPS; step++) {
        for (int layer = 0; layer < 2 * LAYERS; layer++)
            job_launch(&job, KERNEL, LOOP_LINE(20) MODEL);
        job_launch(&job, KERNEL, BACKWARD);
        job_launch(&job, KERNEL, OPTIMIZER);
        /* It has no dropout, and so is shorter. */
        for (int layer = 0; step % 20 == 10 && layer < 30 * 6; layer++)
            job_launch(&job, KERNEL,
                       layer % 6 == 5 ? LOOP_LINE(51) MODEL " net.py:9:head" : LOOP_LINE(51) MODEL);
    }
    const struct phase_figures *evaluation = &job_explain(&job)->phases[PHASE_EVALUATION];
    assert_int_equal(evaluation->passes, STEPS / 20);
    assert_int_equal(evaluation->steps, STEPS / 20 * 30);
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
        double before = loop_ns(run_phases(&job, recipe));
        finding_list findings = expect_first(&job, CASES[i].id);
        assert_int_equal(findings.count, 1);
        assert_non_null(strstr(findings.items->fix, " in 10"));
        recipe.every *= 10;
        recipe.saves_every *= 10;
        assert_near(findings.items->predicted_speedup, before / loop_ns(run_phases(&fixed, recipe)),
                    0.02);
        findings_free(&findings);
        scene_free(&job.scene);
        scene_free(&fixed.scene);
    }
}

TEST(a_trainer_keeps_its_pass_at_the_end) {
    struct model_job own, trainer;
    struct recipe recipe = {.loop = NAMED, .every = 10, .batches = 30};
    const struct device_report *device = run_phases(&own, recipe);
    recipe.loop =
        LOOP_LINE(9) " " PACKAGES "transformers/trainer.py:1:_inner_training_loop " PACKAGES
                     "transformers/trainer.py:1:evaluate";
    double saved = less_often_of(device, PHASE_EVALUATION).saved_ns;
    /* Of 12 passes, one in ten leaves 1, and with the last 2. */
    assert_near(less_often_of(run_phases(&trainer, recipe), PHASE_EVALUATION).saved_ns,
                saved * 10 / 11, 0.001);
    scene_free(&own.scene);
    scene_free(&trainer.scene);
}

TEST(a_single_save_gets_no_prediction) {
    struct model_job job;
    run_phases(&job, (struct recipe){.saves_every = STEPS});
    finding_list findings = expect_first(&job, "frequent_checkpoints");
    assert_true(findings.items->predicted_speedup == 0);
    findings_free(&findings);
    scene_free(&job.scene);
}

TEST(tiny_evaluation_batches_are_enlarged_before_evaluation_is_made_rarer) {
    struct model_job job, fixed;
    struct recipe recipe = {.loop = NAMED, .every = 20, .batches = 512, .kernel = 3};
    const struct device_report *device = run_phases(&job, recipe);
    finding_list findings = expect_first(&job, "small_evaluation_batch");
    assert_int_equal(findings.count, 1);
    recipe.batches /= (int)device->parts[PHASE_EVALUATION]->recurrence.batch_factor;
    assert_near(findings.items->predicted_speedup,
                loop_ns(device) / loop_ns(run_phases(&fixed, recipe)), 0.03);
    findings_free(&findings);
    scene_free(&job.scene);
    scene_free(&fixed.scene);
}

TEST(rollouts_are_a_phase_and_more_environments_shorten_them) {
    static const char *const LOOPS[] = {ROLLOUT, LOOP_LINE(51), LOOP_LINE(51)};
    for (size_t i = 0; i < COUNT_OF(LOOPS); i++) {
        struct model_job job, fixed;
        struct recipe recipe = {.loop = LOOPS[i],
                                .every = 10,
                                .batches = 256,
                                .kernel = 3,
                                .environment = 110,
                                .has_own_environment = i == 2,
                                .loops_first = true};
        const struct device_report *device = run_phases(&job, recipe);
        assert_int_equal(device->phases[PHASE_OTHER].passes, STEPS / recipe.every);
        finding_list findings = expect_first(&job, "few_environments");
        assert_non_null(strstr(findings.items->fix, "64"));
        recipe.batches /= 4;
        recipe.environment *= 4;
        assert_near(findings.items->predicted_speedup,
                    loop_ns(device) / loop_ns(run_phases(&fixed, recipe)), 0.1);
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
        cmocka_unit_test(a_micro_batch_counts_though_the_optimizer_runs_it),
        cmocka_unit_test(a_call_that_batches_cut_up_is_one_call),
        cmocka_unit_test(calls_with_no_work_between_them_are_counted),
        cmocka_unit_test(a_rarer_phase_gains_what_is_predicted),
        cmocka_unit_test(a_trainer_keeps_its_pass_at_the_end),
        cmocka_unit_test(a_single_save_gets_no_prediction),
        cmocka_unit_test(tiny_evaluation_batches_are_enlarged_before_evaluation_is_made_rarer),
        cmocka_unit_test(rollouts_are_a_phase_and_more_environments_shorten_them),
    };
    return cmocka_run_group_tests_name("phases", tests, NULL, NULL);
}
