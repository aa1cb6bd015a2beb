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
    .fix = TR_LATER("make this work cheaper, or do it on the GPU. If the loop does not use its "
                    "result, take it out. Risk: results may differ, or lag."),
    .proviso = TR_LATER(", if next to none of it is left"),
    .change = change,
};
