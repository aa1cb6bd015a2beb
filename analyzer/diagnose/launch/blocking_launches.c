/* Launches that each wait for their kernel. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return contains(evidence->device->environment, "CUDA_LAUNCH_BLOCKING=1");
}

const struct diagnosis BLOCKING_LAUNCHES = {
    .id = "blocking_launches",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .step_after = unpredictable,
    .fix = TR_LATER("unset CUDA_LAUNCH_BLOCKING, which makes each launch wait for its kernel. "
                    "Risk: errors are reported at a later line."),
    .applies = applies,
};
