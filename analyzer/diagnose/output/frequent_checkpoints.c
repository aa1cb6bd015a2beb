/* Any saving of state. */
#include "diagnose/idle/host_time_words.h"

const struct diagnosis FREQUENT_CHECKPOINTS = {
    .id = "frequent_checkpoints",
    .causes = CAUSE_BIT(CAUSE_CHECKPOINT),
    .change = remove_output,
    .describe = describe_output,
    .label = TR_LATER("saving state"),
    .headline = TR_LATER("It waits while the job saves state."),
    .fix = TR_LATER("save less often. Risk: more work is lost in a crash."),
};
