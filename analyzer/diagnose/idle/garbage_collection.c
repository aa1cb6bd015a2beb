/* Any pauses of Python's garbage collector. */
#include "diagnose/diagnosis.h"

const struct diagnosis GARBAGE_COLLECTION = {
    .id = "garbage_collection",
    .causes = CAUSE_BIT(CAUSE_GC),
    .could_overlap = true,
    .label = TR_LATER("garbage collection"),
    .headline = TR_LATER("It waits while Python collects garbage."),
    .fix = TR_LATER("call gc.freeze() after start-up, and drop any gc.collect() in the loop or run "
                    "it once every N steps. Risk: reference cycles hold memory for longer."),
};
