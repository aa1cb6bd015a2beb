/* A wait for workers of which nothing else is on record. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return !evidence->device->loader.is_measured;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SET_FIX(finding,
            evidence->device->trace
                ? tr("add workers if cores and disk are free, else do less in each: for example, "
                     "decode samples once beforehand. This trace does not show the workers; "
                     "'gpuwhy run' does. Risk: each worker needs a core and memory.")
                : tr("add workers if cores and disk are free, which this recording does not show; "
                     "else do less in each. Risk: each worker needs a core and memory."));
}

const struct diagnosis UNSEEN_WORKERS = {
    .id = "unseen_workers",
    .causes = CAUSE_BIT(CAUSE_DATA_LOADING),
    .applies = applies,
    .describe = describe,
};
