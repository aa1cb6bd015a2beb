/* Transformers' generate(), which launches the model anew for each token. */
#include "diagnose/launch/graph_capture.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->launches.generates;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SAY_FIRST(finding, "%s",
              tr("generate() launches the model's kernels one by one for each token, since its "
                 "cache grows and so changes their shapes."));
    graph_set_fix(evidence, finding);
}

const struct diagnosis EAGER_GENERATION = {
    .id = "eager_generation",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .step_after = graph_step_after,
    .describe = describe,
};
