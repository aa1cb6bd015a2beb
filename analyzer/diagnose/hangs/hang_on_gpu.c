/* A hang with unfinished work on the GPU. */
#include "diagnose/hangs/hang_words.h"

static bool applies(const struct evidence *evidence) {
    return evidence->hang->gpu_has_work;
}

const struct diagnosis HANG_ON_GPU = {
    .id = "hang_on_gpu",
    .scope = SCOPE_HANG,
    .describe = describe_hang,
    .fix = TR_LATER(
        "look for a collective that some rank never joined, or a kernel that never ends; give "
        "collectives a time-out. Risk: a time-out also ends waits that are only slow."),
    .applies = applies,
};
