/* The environments of reinforcement learning, stepped on the CPU. */
#include "diagnose/idle/host_time_words.h"

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    const struct sign *signs =
        SIGNS({"gymnasium/", "step"}, {"gym/", "step"}, {"/vec_env/", "step"},
              {"pettingzoo/", "step"}, {"envpool/", "step"});
    return (time_under(&idle->stacks, signs) * 2 > idle->ns ||
            is_mostly(idle, CODE_STEPS_ENVIRONMENT)) &&
           idle->core_ns * 3 <= idle->ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct sign *in_turn = SIGNS({"/sync_vector_env.py", NULL}, {"/dummy_vec_env.py", NULL});
    describe_bound(evidence, finding);
    if (time_under(&evidence->idle->stacks, in_turn) * 2 > evidence->idle->ns)
        SET_FIX(finding, "%s",
                tr("the environments take turns in the training thread. Use one that steps many at "
                   "once, in native code or on the GPU, or give each a process (AsyncVectorEnv, "
                   "SubprocVecEnv). Risk: processes need free cores, and slow down an environment "
                   "whose step takes well under 1 ms."));
}

const struct diagnosis ENVIRONMENT_STEPS = {
    .id = "environment_steps",
    .causes = CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_HOST_WAIT),
    .label = TR_LATER("environment steps"),
    .headline = TR_LATER("It waits while the environment takes its step."),
    .fix = TR_LATER("make the environment's step cheaper, or use one that steps many at once, in "
                    "native code or on the GPU. Risk: it must behave exactly as before."),
    .applies = applies,
    .step_after = unpredictable,
    .describe = describe,
};
