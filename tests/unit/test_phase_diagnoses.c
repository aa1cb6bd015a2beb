/* The setting that a fix for a phase names, by the job's framework and what its source says. */
#include "phased_job.h"

#include <unistd.h>

#define TRAINER PACKAGES "transformers/trainer.py:1:"
#define IN_TRAINER " " TRAINER "_inner_training_loop " TRAINER
#define LIGHTNING                                                                                  \
    " " PACKAGES "lightning/pytorch/loops/fit_loop.py:1:run " PACKAGES                             \
    "lightning/pytorch/loops/evaluation_loop.py:1:run"
#define YOLO                                                                                       \
    " " PACKAGES "ultralytics/engine/trainer.py:1:_do_train " PACKAGES                             \
    "ultralytics/engine/trainer.py:1:"
#define SB3 " " PACKAGES "stable_baselines3/common/on_policy_algorithm.py:1:"
#define WRITES " " TORCH "serialization.py:1:save"

#define SLOW_EVALUATION                                                                            \
    { .every = 10, .batches = 30 }
#define TINY_BATCHES                                                                               \
    { .every = 20, .batches = 512, .kernel = 3 }

/* The phase is called from the program's third line. */
static const struct {
    const char *id;
    const char *in_fix;
    const char *program;
    const char *calls;
    struct recipe recipe;
} CASES[] = {
    {"frequent_evaluation", "set interval=100 (now 10)",
     "own = Config(interval=10)\nif step % own.interval == 0:\n  validate()",
     " train.py:5:validate", SLOW_EVALUATION},
    {"frequent_evaluation", "set interval to 10 times its value",
     "interval = 7; exec(open(config).read())\nif step % interval == 0:\n  validate()",
     " train.py:5:validate", SLOW_EVALUATION},
    {"frequent_evaluation", "change % 10 to % 100", "\nif step % 10 == 0:\n  validate()",
     " train.py:5:validate", SLOW_EVALUATION},
    {"frequent_evaluation",
     "set eval_steps=100 in the TrainingArguments, with eval_strategy=\"steps\".",
     "parse_args()\n\ntrainer.train()", IN_TRAINER "evaluate", SLOW_EVALUATION},
    {"frequent_evaluation", "eval_steps=100 in the TrainingArguments and eval_strategy=\"steps\"",
     "arguments(eval_strategy='epoch')\n\ntrainer.train()", IN_TRAINER "evaluate", SLOW_EVALUATION},
    {"frequent_evaluation", "set check_val_every_n_epoch=20 in the Trainer (now 2)",
     "Trainer(check_val_every_n_epoch=2)\n\ntrainer.fit()", LIGHTNING, SLOW_EVALUATION},
    {"frequent_evaluation",
     "val_check_interval=100 in the Trainer (now 0.5) and check_val_every_n_epoch=None",
     "Trainer(val_check_interval=0.5, check_val_every_n_epoch=1)\n\ntrainer.fit()", LIGHTNING,
     SLOW_EVALUATION},
    {"frequent_evaluation", "set val=False", "\n\nmodel.train()", YOLO "validate", SLOW_EVALUATION},
    {"frequent_checkpoints",
     "set save_steps=60 in the TrainingArguments (now 6)",
     "arguments(save_steps=6)\n\ntrainer.train()",
     IN_TRAINER "_save_checkpoint" WRITES,
     {.saves_every = 6}},
    {"small_evaluation_batch", "set per_device_eval_batch_size=32 in the TrainingArguments (now 1)",
     "arguments(per_device_eval_batch_size=1)\n\ntrainer.train()", IN_TRAINER "evaluate",
     TINY_BATCHES},
    {"small_evaluation_batch", "set batch_size to 32 times its value",
     "DataLoader(training, batch_size=64)\nDataLoader(held_out)\ntrainer.fit()", LIGHTNING,
     TINY_BATCHES},
    {"few_environments",
     "n_envs=8 in make_vec_env() (now 2) and n_steps=64",
     "make_vec_env(name, n_envs=2)\n\nmodel.learn()",
     SB3 "learn" SB3 "collect_rollouts",
     {.every = 10, .batches = 256, .kernel = 3, .environment = 110, .loops_first = true}},
};

TEST(each_fix_names_the_setting_that_the_job_has) {
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char path[] = "/tmp/gpuwhy-test-XXXXXX.py";
        int file = mkstemps(path, 3);
        assert_true(dprintf(file, "%s\n", CASES[i].program) > 0);
        close(file);
        AUTO_FREE char *stack = format_text("%s:3:main%s", path, CASES[i].calls);
        struct recipe recipe = CASES[i].recipe;
        *(recipe.saves_every ? &recipe.save : &recipe.loop) = stack;
        struct model_job job;
        run_phases(&job, recipe);
        finding_list findings = expect_first(&job, CASES[i].id);
        unlink(path);
        if (!strstr(findings.items->fix, CASES[i].in_fix))
            fail_msg("no '%s' in '%s'", CASES[i].in_fix, findings.items->fix);
        assert_int_equal(findings.items->site.line, 3);
        findings_free(&findings);
        scene_free(&job.scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fix_names_the_setting_that_the_job_has)};
    return cmocka_run_group_tests_name("phase diagnoses", tests, NULL, NULL);
}
