/* Gaps between launches that are CUDA graphs already. */
#include "diagnose/diagnosis.h"

/* So many may only fill a graph's inputs. */
#define STRAY_KERNELS 2

static bool applies(const struct evidence *evidence) {
    const struct period_summary *period = report_period(evidence->device);
    const struct launches *launches = &evidence->device->launches;
    return period->graphs > period->kernels.count ||
           (launches->graphed > 0 && launches_eager(launches) <= STRAY_KERNELS);
}

const struct diagnosis SMALL_GRAPHS = {
    .id = "small_graphs",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .step_after = unpredictable,
    .fix = TR_LATER("the launches are graphs already, so put more work in each: a larger batch, or "
                    "several steps in one graph. Risk: a larger batch changes training."),
    .applies = applies,
};
