/* A log that is forced to disk. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->fsync_ns * 2 > evidence->idle->ns;
}

const struct diagnosis LOG_FSYNC = {
    .id = "log_fsync",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .fix = TR_LATER(
        "drop the fsync, or do it once every N steps. Risk: a power failure loses the last lines."),
    .applies = applies,
};
