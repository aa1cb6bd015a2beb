/* CPU work whose result is only printed or logged. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return is_mostly(evidence->idle, CODE_ONLY_REPORTS);
}

const struct diagnosis WORK_FOR_REPORTS = {
    .id = "work_for_reports",
    .causes = CAUSE_BIT(CAUSE_HOST_COMPUTE),
    .fix = TR_LATER("its result is only printed or logged, so take this work out of the loop, or "
                    "do it once every N steps. Risk: its results are coarser, or lag."),
    .applies = applies,
};
