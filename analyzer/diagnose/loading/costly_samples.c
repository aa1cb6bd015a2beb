/* Loading that more workers would not speed up, for want of cores or since it is brief. */
#include "diagnose/loading/cheaper_samples.h"
#include "diagnose/loading/loader_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->loader.is_measured;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (!evidence->device->workers) {
        finding->detail = "in_training_thread";
        SET_HEADLINE(finding, tr("It waits while the training thread loads each batch."));
    }
    advise_cheaper_samples(evidence, finding);
    describe_work(evidence, finding);
    if (describe_handover(evidence, finding))
        return;
    describe_cores(evidence, finding);
    describe_shared_cores(evidence, finding);
}

const struct diagnosis COSTLY_SAMPLES = {
    .id = "costly_samples",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .step_after = step_with_cheaper_samples,
    .headline = TR_LATER("It waits for batches, and no core is free for more workers."),
    .applies = applies,
    .describe = describe,
};
