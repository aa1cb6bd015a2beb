/* The cost of the profiler that made an imported trace. */
#include "diagnose/diagnosis.h"

const struct diagnosis PROFILER_OVERHEAD = {
    .id = "profiler_overhead",
    .causes = CAUSE_BIT(CAUSE_PROFILER),
    .label = TR_LATER("the profiler"),
    .headline = TR_LATER("It waits for the profiler that made this trace."),
    .fix = TR_LATER("none is needed in the job, which does not pay this when it runs unprofiled. "
                    "Trace fewer things for a truer picture."),
};
