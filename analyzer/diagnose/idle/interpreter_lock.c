/* A background thread that holds the interpreter lock. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->lock_ns * 2 > evidence->idle->ns;
}

const struct diagnosis INTERPRETER_LOCK = {
    .id = "interpreter_lock",
    .causes = CAUSE_BIT(CAUSE_HOST_WAIT),
    .headline = TR_LATER("It waits while a background thread holds the interpreter lock."),
    .fix = TR_LATER("move that thread's work to another process, or run it far less often. Risk: "
                    "its data has to be sent there."),
    .applies = applies,
};
