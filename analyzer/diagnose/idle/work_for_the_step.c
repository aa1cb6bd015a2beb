/* CPU work whose result the step needs. */
#include "diagnose/idle/host_time_words.h"

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    return is_mostly(idle,
                     CODE_FEEDS_GPU | CODE_GIVES_ACTION | CODE_ENDS_LOOP | CODE_UPDATES_TENSOR) ||
           (idle->before_upload_ns * 2 > idle->ns && !is_mostly(idle, CODE_ONLY_REPORTS));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_bound(evidence, finding);
    SET_FIX(finding, "%s",
            tr("make this work cheaper, on whole arrays in place of Python loops, or do it on the "
               "GPU. The step seems to use its result, so it cannot be skipped. Risk: rounding "
               "may differ."));
}

const struct diagnosis WORK_FOR_THE_STEP = {
    .id = "work_for_the_step",
    .causes = CAUSE_BIT(CAUSE_HOST_COMPUTE),
    .applies = applies,
    .step_after = unpredictable,
    .describe = describe,
};
