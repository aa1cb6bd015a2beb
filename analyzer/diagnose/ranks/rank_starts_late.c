/* A rank that starts a lone step after the others. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->exchange.lateness == LATE_FROM_START;
}

const struct diagnosis RANK_STARTS_LATE = {
    .id = "rank_starts_late",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("It starts the step after the others."),
    .fix = TR_LATER(
        "record several steps, since what held it up came before this one. Risk: a larger trace."),
    .applies = applies,
};
