/* Workers that are mostly idle, and yet keep the GPU waiting. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/loading_time.h"
#include "diagnose/loading/worker_model.h"
#include "diagnose/settings.h"

#define SATURATED_SHARE 0.6
#define DEEPER 4

static bool applies(const struct evidence *evidence) {
    const struct loader *loader = &evidence->device->loader;
    return evidence->device->workers && loader->busy_share < SATURATED_SHARE &&
           (loader->resting_ns <= 0 || !advised_workers(evidence));
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_work(evidence, finding);
    if (!describe_worker_limits(evidence, finding))
        SAY(finding, tr("More workers will not help: these are idle for much of the time."));
    if (has_data_loader(evidence->device) && !evidence->device->loader.are_threads &&
        setting_name(evidence, KNOB_PREFETCH))
        SET_FIX(finding, tr("even out the supply: set %s. Risk: queued batches take memory."),
                advise_factor(evidence, finding, KNOB_PREFETCH, DEEPER).text);
    name_loader(evidence, finding);
}

const struct diagnosis UNEVEN_SUPPLY = {
    .id = "uneven_supply",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .step_after = unpredictable,
    .is_minor_while_busy = true,
    .fix = TR_LATER(
        "even out the supply: a longer queue or longer epochs if batches come in bursts, "
        "smaller batches in bytes if handing them over is slow. Risk: queued batches take memory."),
    .applies = applies,
    .describe = describe,
};
