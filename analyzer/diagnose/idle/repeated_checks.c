/* A branch on a value from the GPU that is taken many times a step, and could be taken once. */
#include "diagnose/diagnosis.h"

#include <math.h>

static bool applies(const struct evidence *evidence) {
    const struct removal *removal = &evidence->idle->removal;
    return removal_keeps_most_syncs(removal) && evidence->device->has_steps &&
           removal->deciding_per_step >= 1.5;
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario->decisions_merged = (uint32_t)lround(evidence->idle->removal.deciding_per_step);
}

const struct diagnosis REPEATED_CHECKS = {
    .id = "repeated_checks",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .fix = TR_LATER("the loop branches on these values, so combine them on the GPU and read one "
                    "result back in each step. Risk: the check no longer says which value failed."),
    .applies = applies,
    .change = change,
};
