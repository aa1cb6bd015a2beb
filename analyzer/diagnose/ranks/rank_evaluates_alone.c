/* One rank runs the evaluation, while the others wait in their next collective. */
#include "diagnose/phases/phase_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->exchange.lateness == LATE_BY_EVALUATING;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device->parts[PHASE_EVALUATION];
    if (!part)
        return;
    struct evidence own = evidence_of_device(NULL, part);
    locate_phase(&own, finding);
    describe_passes(&own, finding);
    finding->phase = PHASE_EVALUATION;
}

const struct diagnosis RANK_EVALUATES_ALONE = {
    .id = "rank_evaluates_alone",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("It evaluates alone, while the other ranks wait."),
    .fix = TR_LATER("share the evaluation: give each rank its part of the samples, as with a "
                    "DistributedSampler, "
                    "and all-reduce the totals. Risk: that sampler repeats a few samples to make "
                    "the parts even."),
    .applies = applies,
    .describe = describe,
};
