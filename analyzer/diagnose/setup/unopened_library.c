/* A CUDA library that a framework opens by name, and without which it passes over the GPU. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    return build_fault(evidence) && evidence->build->fault.is_opened_late;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_fault(&evidence->build->fault, evidence->build, finding);
}

const struct diagnosis UNOPENED_LIBRARY = {
    .id = "unopened_library",
    .scope = SCOPE_BUILD,
    .brief = TR_LATER("A CUDA library that its framework needs cannot be loaded."),
    .detail = "missing_library",
    .blocks = BLOCKS_FRAMEWORK,
    .needs_whole_run = true,
    .applies = applies,
    .describe = describe,
};
