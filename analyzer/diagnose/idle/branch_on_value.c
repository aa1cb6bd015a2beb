/* A branch on a value from the GPU, about once a step. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return removal_keeps_most_syncs(&evidence->idle->removal);
}

const struct diagnosis BRANCH_ON_VALUE = {
    .id = "branch_on_value",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .step_after = unpredictable,
    .fix = TR_LATER("the loop branches on this value, so the sync cannot just be dropped. Decide "
                    "on the GPU instead (torch.where, or a fused optimizer under GradScaler), or "
                    "check once every N steps. Risk: a bad step is caught later."),
    .applies = applies,
};
