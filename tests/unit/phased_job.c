#include "phased_job.h"

#include "diagnose/diagnosis.h"
#include "diagnose/findings.h"

static const char *under(const char *stack, const char *rest) {
    static char frames[512];
    snprintf(frames, sizeof frames, "%s%s", stack, rest);
    return frames;
}

static void run_loop(struct model_job *job, const struct recipe *recipe) {
    for (int batch = 0; batch < recipe->batches; batch++) {
        job_compute(job, recipe->loads ? DISPATCH : 0, IN_DATASET);
        for (int layer = 0; layer < (recipe->kernel ? LAYERS : 1); layer++) {
            job_compute(job, recipe->kernel ? 5 * DISPATCH / 2 : DISPATCH,
                        under(recipe->loop, MODEL));
            job_launch(job, recipe->kernel ? recipe->kernel : KERNEL, under(recipe->loop, MODEL));
        }
        job_read_back(job, recipe->loop);
        job_compute(job, recipe->environment,
                    under(recipe->loop, recipe->has_own_environment ? " maze.py:9:step"
                                                                    : " " PACKAGES
                                                                      "gymnasium/core.py:1:step"));
    }
}

static void run_step(struct model_job *job, const struct recipe *recipe) {
    for (int i = 0; i < MAX(recipe->micro_batches, 1); i++) {
        bool in_closure = recipe->has_closure && i + 1 >= recipe->micro_batches;
        const char *forward = in_closure ? OPTIMIZER " " LOOP_LINE(20) : recipe->forward;
        job_launch(job, KERNEL, under(forward ? forward : LOOP_LINE(20), MODEL));
        job_launch(job, KERNEL, in_closure ? OPTIMIZER " " BACKWARD : BACKWARD);
    }
    job_launch(job, KERNEL, OPTIMIZER);
    job_sync(job, LOOP_LINE(31));
}

const struct device_report *run_phases(struct model_job *job, struct recipe recipe) {
    *job = job_create();
    job->scene.analysis->catalog.began_at = END_OF_TIME;
    for (int step = 1; step <= STEPS; step++) {
        if (recipe.loops_first && step % recipe.every == 1)
            run_loop(job, &recipe);
        run_step(job, &recipe);
        if (recipe.loop && !recipe.loops_first && step % recipe.every == 0)
            run_loop(job, &recipe);
        if (recipe.saves_every && step % recipe.saves_every == recipe.saves_every / 2)
            job_call(job, CALL_WRITE, 30 * (int64_t)KERNEL, recipe.save ? recipe.save : SAVE);
    }
    return job_explain(job);
}

finding_list expect_first(const struct model_job *job, const char *id) {
    finding_list findings = findings_of(&job->scene.report);
    assert_true(findings.count);
    assert_string_equal(findings.items->diagnosis->id, id);
    return findings;
}
