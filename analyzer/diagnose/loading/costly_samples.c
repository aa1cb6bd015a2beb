/* Loading that more workers would not speed up, for want of cores or since it is brief. */
#include "diagnose/loading/cheaper_samples.h"
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

#define SPARE_CORES_MIN 0.6
#define FEW_BATCHES 4

static bool applies(const struct evidence *evidence) {
    return evidence->device->loader.is_measured;
}

static bool lacks_cores(const struct loader *loader) {
    const struct cores *cores = &loader->cores;
    return loader->queued_ns >= CROWDED_SHARE * loader->busy_ns ||
           cores->usable - (cores->used - cores->pooled) < SPARE_CORES_MIN * cores->ranks;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *device = evidence->device;
    if (!device->workers) {
        finding->detail = "in_training_thread";
        SET_HEADLINE(finding, tr("It waits while the training thread loads each batch."));
    } else if (lacks_cores(&device->loader)) {
        SET_HEADLINE(finding, tr("It waits for batches, and no core is free for more workers."));
    }
    advise_cheaper_samples(evidence, finding);
    if (device->workers)
        describe_work(evidence, finding);
    if (describe_handover(evidence, finding))
        return;
    if (!device->workers && passes_are_too_short(evidence)) {
        SAY(finding, tr("Its passes are too short to repay workers."));
    } else if (lacks_cores(&device->loader)) {
        describe_cores(evidence, finding);
        describe_shared_cores(evidence, finding);
    } else if (device->loader.passes * FEW_BATCHES >= 1) {
        SAY(finding, tr("A pass has too few batches to keep more workers busy."));
    }
}

const struct diagnosis COSTLY_SAMPLES = {
    .id = "costly_samples",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .step_after = step_with_cheaper_samples,
    .applies = applies,
    .describe = describe,
};
