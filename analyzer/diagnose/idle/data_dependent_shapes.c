/* Syncs whose results the host needs to go on, as for the shape of a selection. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    const struct removal *removal = &evidence->idle->removal;
    return removal_keeps_most_syncs(removal) && removal->syncs_needed > removal->syncs_deciding;
}

const struct diagnosis DATA_DEPENDENT_SHAPES = {
    .id = "data_dependent_shapes",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .step_after = unpredictable,
    .fix = TR_LATER("the host needs this result to go on, so the sync cannot just be dropped. Keep "
                    "the work on the GPU, with masks of a fixed shape in place of selections. "
                    "Risk: masked elements are computed too."),
    .applies = applies,
};
