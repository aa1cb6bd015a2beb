/* A loader whose workers are stopped and started again, as at each epoch. */
#include "diagnose/loading/loader_words.h"
#include "diagnose/loading/worker_model.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->loader.restart_ns * 2 > (double)evidence->idle->ns / evidence->steps;
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    const struct device_report *device = evidence->device;
    return MAX(replayed_ns, report_step_ns(device) - device->loader.restart_ns);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (can_persist(evidence))
        SET_FIX(finding,
                tr("keep the workers between epochs: set %s. Risk: random streams change, and "
                   "workers miss changes made to the dataset between epochs."),
                advise_persistence(evidence, finding).text);
    name_loader(evidence, finding);
}

const struct diagnosis WORKER_RESTART = {
    .id = "worker_restart",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .detail = "worker_restart",
    .loads = LOADS_IN_LOOP,
    .headline = TR_LATER("It waits while the loader's workers are restarted."),
    .fix = TR_LATER("keep the workers between epochs: build the loader once, outside the loop, and "
                    "have it reuse them. Risk: random streams change, and workers miss changes "
                    "made to the dataset between epochs."),
    .describe = describe,
    .applies = applies,
    .step_after = step_after,
};
