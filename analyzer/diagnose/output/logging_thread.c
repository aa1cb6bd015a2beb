/* A logging thread that holds the interpreter lock. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->lock_ns * 2 > evidence->idle->ns;
}

const struct diagnosis LOGGING_THREAD = {
    .id = "logging_thread",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .headline = TR_LATER("It waits while a background thread holds the interpreter lock."),
    .fix = TR_LATER("give the logging thread less to do, by logging once every N steps: a thread "
                    "cannot run Python beside the loop. Risk: less detail in the log."),
    .applies = applies,
};
