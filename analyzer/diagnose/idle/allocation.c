/* Any allocating and freeing of device or pinned memory. */
#include "diagnose/diagnosis.h"

const struct diagnosis ALLOCATION = {
    .id = "allocation",
    .causes = CAUSE_BIT(CAUSE_ALLOCATION),
    .label = TR_LATER("allocating memory"),
    .headline = TR_LATER("It waits while memory is allocated and freed."),
    .fix = TR_LATER(
        "reuse buffers, and drop any empty_cache() in the loop. Risk: higher peak memory."),
};
