/* Writes in a trace without file names, which cannot tell a log from results or a checkpoint. */
#include "diagnose/diagnosis.h"

static bool applies(const struct evidence *evidence) {
    return evidence->idle->has_unnamed_files;
}

const struct diagnosis UNNAMED_OUTPUT = {
    .id = "unnamed_output",
    .causes = CAUSE_BIT(CAUSE_LOGGING),
    .label = TR_LATER("writing output"),
    .headline = TR_LATER("It waits while the job formats and writes output."),
    .fix = TR_LATER("write less often or in a binary form. Risk: output is coarser."),
    .applies = applies,
};
