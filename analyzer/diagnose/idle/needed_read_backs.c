/* Read-backs that the loop cannot go on without, or that a library makes for itself. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return is_mostly(evidence->idle, CODE_MUST_READ_BACK);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct stack_times *stacks = &evidence->idle->stacks;
    int64_t actions = time_with(stacks, CODE_GIVES_ACTION);
    int64_t tests = time_with(stacks, CODE_ENDS_LOOP);
    if (matters(evidence, actions) && actions >= tests)
        SET_FIX(
            finding, "%s",
            tr("the environment needs each action, so this read-back has to stay. Get more from "
               "each, with more environments, or run a small policy on the CPU. Risk: more "
               "environments change the batch."));
    else if (matters(evidence, tests))
        SET_FIX(finding, "%s",
                tr("the loop needs this value to know when to stop, so the read-back has to stay. "
                   "Get more from each, with a larger batch. Risk: more GPU memory."));
}

const struct diagnosis NEEDED_READ_BACKS = {
    .id = "needed_read_backs",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .fix = TR_LATER("a library makes these read-backs itself, so the script cannot drop them. Call "
                    "it less often, with more at a time. Risk: more GPU memory."),
    .no_prediction = TR_LATER("No prediction: the read-backs stay."),
    .applies = applies,
    .step_after = unpredictable,
    .describe = describe,
};
