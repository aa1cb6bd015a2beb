/* Far more workers than cores. */
#include "diagnose/loading/cheaper_samples.h"
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->loader.is_measured && is_oversubscribed(evidence->device);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_oversubscription(evidence, finding);
    advise_cheaper_samples(evidence, finding);
}

const struct diagnosis TOO_MANY_WORKERS = {
    .id = "too_many_workers",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .step_after = step_with_cheaper_samples,
    .applies = applies,
    .describe = describe,
};
