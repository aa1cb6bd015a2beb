/* Workers that are mostly idle, and yet keep the GPU waiting. */
#include "diagnose/loading/loader_words.h"

#define SATURATED_SHARE 0.6

static bool applies(const struct evidence *evidence) {
    const struct loader *loader = &evidence->device->loader;
    return evidence->device->workers && loader->busy_share < SATURATED_SHARE &&
           loader->resting_ns <= 0;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_work(evidence, finding);
    describe_cores(evidence, finding);
    if (!describe_worker_limits(evidence, finding))
        SAY(finding, tr("More workers will not help: these are idle for much of the time."));
}

const struct diagnosis UNEVEN_SUPPLY = {
    .id = "uneven_supply",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .step_after = unpredictable,
    .is_minor_while_busy = true,
    .fix = TR_LATER(
        "even out the supply: a higher prefetch_factor or longer epochs if batches come in bursts, "
        "smaller batches in bytes if handing them over is slow. Risk: queued batches take memory."),
    .applies = applies,
    .describe = describe,
};
