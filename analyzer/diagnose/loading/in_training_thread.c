/* Batches that the training thread loads itself, where workers would help. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

#include <math.h>

static bool applies(const struct evidence *evidence) {
    return evidence->idle->loading == LOADING_IN_TRAINING_THREAD &&
           (!evidence->device->loader.is_measured || advised_workers(evidence));
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    return evidence->device->loader.is_measured ? step_with_advised_workers(evidence, replayed_ns)
                                                : replayed_ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    if (evidence->device->loader.is_measured) {
        describe_work(evidence, finding);
        describe_cores(evidence, finding);
        advise_workers(evidence, finding, advised_workers(evidence));
    } else if (evidence->device->has_steps && idle->ns) {
        double loading = (double)MAX(idle->host_ns, idle->ns) / evidence->steps;
        advise_workers(
            evidence, finding,
            (uint32_t)MIN(ceil(HEADROOM * loading / unloaded_step(evidence)), WORKERS_MAX));
    }
}

const struct diagnosis IN_TRAINING_THREAD = {
    .id = "in_training_thread",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .detail = "in_training_thread",
    .loads = LOADS_BESIDE_LOOP,
    .headline = TR_LATER("It waits while the training thread loads each batch."),
    .fix = TR_LATER("load batches in worker processes, ahead of the loop. Risk: each worker needs "
                    "a free core, and random streams change."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
