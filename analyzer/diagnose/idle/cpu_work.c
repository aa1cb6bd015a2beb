/* Any other work on the CPU. */
#include "diagnose/diagnosis.h"

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, share_is_at_named_line, DROP_ALWAYS);
}

const struct diagnosis CPU_WORK = {
    .id = "cpu_work",
    .causes = CAUSE_BIT(CAUSE_HOST_COMPUTE),
    .could_overlap = true,
    .label = TR_LATER("other CPU work"),
    .headline = TR_LATER("It waits while the CPU computes."),
    .fix = TR_LATER("take this work out of the loop, or do it only once every N steps. Risk: its "
                    "results are coarser, or lag."),
    .change = change,
};
