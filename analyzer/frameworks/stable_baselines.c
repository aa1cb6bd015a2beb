/* Stable-Baselines3, and the environments that it steps. */
#include "frameworks/framework.h"

#include "model/events.h"

static const struct frame_rule FRAMES[] = {
    {"/stable_baselines3/common/evaluation.py", "evaluate_policy", EVALUATES},
    {"_policy_algorithm.py", "collect_rollouts", IS(FRAME_STAND_IN | FRAME_ROLLS_OUT)},
    {"/stable_baselines3/common/base_class.py", "save", WRAPS(CAUSE_CHECKPOINT)},
    {"/stable_baselines3/common/logger.py", "dump", SERVES(CAUSE_LOGGING)},
    /* These step environments that work on arrays, and so on the CPU. */
    {"/vec_env/dummy_vec_env.py", "step_wait", WRAPS(CAUSE_HOST_COMPUTE)},
    {"/vector/sync_vector_env.py", NULL, WRAPS(CAUSE_HOST_COMPUTE)},
    {0},
};

const struct framework FRAMEWORK_STABLE_BASELINES = {
    .frames = FRAMES,
    .drives = SIGNS({"stable_baselines3/", "learn"}),
    .knobs = {[KNOB_WORKERS] = NO_KNOB,
              [KNOB_BATCH] = {"batch_size", TR_LATER("in the algorithm's constructor"), NULL, NULL,
                              NULL},
              [KNOB_EVALUATION_BATCH] = NO_KNOB,
              [KNOB_EVALUATION_STEPS] = {"eval_freq", TR_LATER("in the EvalCallback"),
                                         "EvalCallback", "10000", NULL},
              [KNOB_SAVE_STEPS] = {"save_freq", TR_LATER("in the CheckpointCallback"),
                                   "CheckpointCallback", NULL, NULL},
              [KNOB_FUSED_OPTIMIZER] = NO_KNOB,
              [KNOB_SET_TO_NONE] = NO_KNOB,
              [KNOB_GRAPHS] = NO_KNOB,
              [KNOB_ROLLOUT_STEPS] = {"n_steps", TR_LATER("in the algorithm's constructor"), NULL,
                                      NULL, NULL},
              [KNOB_ENVIRONMENTS] = {"n_envs", TR_LATER("in make_vec_env()"), "make_vec_env", "1",
                                     NULL}},
    .plumbing =
        TEXTS("_policy_algorithm.py", "/stable_baselines3/ppo/", "/stable_baselines3/a2c/",
              "/stable_baselines3/dqn/", "/stable_baselines3/sac/", "/stable_baselines3/td3/",
              "/stable_baselines3/common/callbacks.py", "/stable_baselines3/common/evaluation.py"),
    .traced_modules = "gym,gymnasium,sb3_contrib,stable_baselines3",
    .public_modules = "gym,gymnasium,sb3_contrib,stable_baselines3",
};
