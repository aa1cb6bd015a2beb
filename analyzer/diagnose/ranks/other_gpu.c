/* A wait for another of the process's own GPUs. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->other_gpu_ns > evidence->idle->ns / 2;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    finding->rank = evidence->device->rank;
}

const struct diagnosis OTHER_GPU = {
    .id = "other_gpu",
    .causes = CAUSE_BIT(CAUSE_PEER_WAIT),
    .step_after = unpredictable,
    .label = TR_LATER("waiting for another GPU"),
    .headline = TR_LATER("It waits while another of the process's GPUs works."),
    .fix =
        TR_LATER("share the work more evenly, or split each batch so that the GPUs work at the "
                 "same time; else do without this one. Risk: smaller pieces run less efficiently."),
    .applies = applies,
    .describe = describe,
};
