/* A training thread that is queued for a core. */
#include "diagnose/diagnosis.h"

/* A third of the time is enough if the rest is not spent asleep or on the network. */
static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *idle = evidence->idle;
    return idle->core_ns * 2 > idle->ns ||
           (idle->core_ns * 3 > idle->ns && (idle->sleeping_ns + idle->socket_ns) * 3 < idle->ns);
}

const struct diagnosis NO_FREE_CORE = {
    .id = "no_free_core",
    .causes = CAUSE_BIT(CAUSE_HOST_WAIT),
    .label = TR_LATER("waiting for a core"),
    .headline = TR_LATER("It waits while the training thread is queued for a core."),
    .fix = TR_LATER("leave the training thread a core: run fewer workers, threads or other "
                    "programs beside it. Risk: whatever gives way gets slower."),
    .applies = applies,
};
