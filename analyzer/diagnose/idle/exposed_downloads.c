/* Downloads that no kernel overlaps. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return is_mostly_downloads(evidence->idle);
}

static bool are_small(const struct evidence *evidence) {
    const struct traffic *downloads = &report_period(evidence->device)->downloads;
    return downloads->all.count && downloads->small_copies == downloads->all.count;
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    bool are_needed = is_mostly(evidence->idle, CODE_MUST_READ_BACK);
    return are_needed ? 0 : replayed_ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    if (is_mostly(evidence->idle, CODE_MUST_READ_BACK))
        SET_FIX(finding, "%s",
                tr("the host needs this data to go on, so download less of it: select or reduce it "
                   "on the GPU first. Risk: the host sees only that part."));
    else if (are_small(evidence))
        SET_FIX(finding, "%s",
                tr("gather these values on the GPU, and read them back in one copy. Risk: they are "
                   "seen later."));
}

const struct diagnosis EXPOSED_DOWNLOADS = {
    .id = "exposed_downloads",
    .causes = CAUSE_BIT(CAUSE_TRANSFER),
    .headline = TR_LATER("It waits while results are copied from the GPU."),
    .fix =
        TR_LATER("overlap the downloads with kernels: copy on a second stream into pinned memory, "
                 "without blocking (in PyTorch, .to(\"cpu\", non_blocking=True)), and use the "
                 "data later. Risk: it is not valid until that stream has been synchronized."),
    .applies = applies,
    .step_after = step_after,
    .describe = describe,
};
