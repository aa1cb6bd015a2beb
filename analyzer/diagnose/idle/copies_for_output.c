/* Copies that serve logging or saving. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->purpose;
}

/* Where the output itself takes longer, its own finding has the gain of both. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct cause_evidence *output = &evidence->device->evidence[evidence->idle->purpose];
    if (output->ns < evidence->idle->ns)
        scenario_remove(scenario, output, NULL, DROP_ALWAYS);
}

const struct diagnosis COPIES_FOR_OUTPUT = {
    .id = "copies_for_output",
    .causes = CAUSE_BIT(CAUSE_TRANSFER),
    .fix = TR_LATER("make this copy less often, along with the logging or saving that it is for. "
                    "Risk: less detail is kept."),
    .applies = applies,
    .change = change,
};
