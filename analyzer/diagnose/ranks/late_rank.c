/* A late rank that no one cause sets apart. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->exchange.lateness != NOT_LATE;
}

const struct diagnosis LATE_RANK = {
    .id = "late_rank",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("No one cause sets it apart from the other ranks."),
    .fix = TR_LATER("compare this rank with another in 'gpuwhy export', just before a collective, "
                    "and remove what only this one does. Risk: none in looking."),
    .applies = applies,
};
