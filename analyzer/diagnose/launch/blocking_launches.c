/* Launches that each wait for their kernel. */
#include "diagnose/settings.h"

static bool applies(const struct evidence *evidence) {
    return contains(evidence->device->environment, "CUDA_LAUNCH_BLOCKING=1");
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    (void)evidence;
    scenario->unblocks_launches = true;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    advise_name(evidence, finding, "CUDA_LAUNCH_BLOCKING", "1", "0");
    SAY_FIRST(
        finding, "%s",
        tr("CUDA_LAUNCH_BLOCKING=1 is set, so the host prepares no kernel while another runs."));
}

const struct diagnosis BLOCKING_LAUNCHES = {
    .id = "blocking_launches",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .change = change,
    .replaces_change = true,
    .describe = describe,
    .fix = TR_LATER("unset CUDA_LAUNCH_BLOCKING, which makes each launch wait for its kernel. "
                    "Risk: errors are reported at a later line."),
    .applies = applies,
};
