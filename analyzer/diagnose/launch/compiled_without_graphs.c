/* Compiled code, whose kernels are still launched one by one. */
#include "diagnose/launch/graph_capture.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->launches.is_compiled;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    SAY_FIRST(finding, "%s",
              tr("The code is compiled already, but its kernels are launched one by one."));
    graph_set_fix(evidence, finding);
}

const struct diagnosis COMPILED_WITHOUT_GRAPHS = {
    .id = "compiled_without_graphs",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .step_after = graph_step_after,
    .describe = describe,
};
