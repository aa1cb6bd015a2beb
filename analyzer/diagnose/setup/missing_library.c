/* A CUDA library that a build is linked with, or that the job failed to open, cannot be loaded. */
#include "diagnose/setup/faults.h"

static bool applies(const struct evidence *evidence) {
    const struct library_fault *own = build_fault(evidence);
    const struct library_fault *failed = &evidence->survey->failed_load;
    if (own && !own->is_opened_late)
        return true;
    return is_for_cuda(evidence->build) && failed->kind &&
           !(own && strcmp(own->library, failed->library) == 0);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct library_fault *own = build_fault(evidence);
    if (own && !own->is_opened_late)
        describe_fault(own, evidence->build, finding);
    else
        describe_fault(&evidence->survey->failed_load, NULL, finding);
}

const struct diagnosis MISSING_LIBRARY = {
    .id = "missing_library",
    .scope = SCOPE_BUILD,
    .brief = TR_LATER("A CUDA library that it is linked with cannot be loaded."),
    .detail = "missing_library",
    .blocks = BLOCKS_IMPORT,
    .needs_whole_run = true,
    .applies = applies,
    .describe = describe,
};
