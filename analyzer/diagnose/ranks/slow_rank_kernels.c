/* A late rank whose kernels take longer than the others'. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->device->exchange.lateness == LATE_BY_KERNELS;
}

const struct diagnosis SLOW_RANK_KERNELS = {
    .id = "slow_rank_kernels",
    .scope = SCOPE_RANKS,
    .headline = TR_LATER("Its kernels take longer than the other ranks'."),
    .fix = TR_LATER("even out the work: give each rank batches of the same cost, and share any "
                    "work that only this rank does. If the work is equal, this card is slower or "
                    "throttled. Risk: regrouping samples changes the order of training."),
    .applies = applies,
};
