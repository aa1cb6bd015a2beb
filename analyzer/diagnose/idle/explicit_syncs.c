/* Calls that wait for the GPU, and read nothing back. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    const struct sign *signs = SIGNS({"torch/cuda/__init__.py", "synchronize"});
    return (time_under(&idle->stacks, signs) * 2 > idle->ns ||
            is_mostly(idle, CODE_SYNCHRONIZES)) &&
           !removal_keeps_most_syncs(&idle->removal);
}

const struct diagnosis EXPLICIT_SYNCS = {
    .id = "explicit_syncs",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .fix =
        TR_LATER("drop this synchronize() call; to time the GPU, record CUDA events and read them "
                 "later. Risk: it is needed before the host uses a non-blocking copy."),
    .applies = applies,
};
