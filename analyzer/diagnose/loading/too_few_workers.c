/* Workers that cannot keep up, while cores are free for more. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->workers && advised_workers(evidence);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_work(evidence, finding);
    describe_cores(evidence, finding);
    describe_worker_limits(evidence, finding);
    advise_workers(evidence, finding, advised_workers(evidence));
}

const struct diagnosis TOO_FEW_WORKERS = {
    .id = "too_few_workers",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .detail = "too_few_workers",
    .step_after = step_with_advised_workers,
    .headline = TR_LATER("The loader has too few workers."),
    .applies = applies,
    .describe = describe,
};
