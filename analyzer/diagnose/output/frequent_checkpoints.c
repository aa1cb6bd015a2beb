/* Any saving of state. */
#include "diagnose/idle/host_time_words.h"
#include "diagnose/phases/less_often.h"

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_output(evidence, finding);
    if (evidence->factor)
        SET_FIX(finding, tr("save less often: %s. Risk: more work is lost in a crash."),
                advise_less_often(evidence, finding).text);
}

const struct diagnosis FREQUENT_CHECKPOINTS = {
    .id = "frequent_checkpoints",
    .causes = CAUSE_BIT(CAUSE_CHECKPOINT),
    .change = remove_output,
    .describe = describe,
    .label = TR_LATER("saving state"),
    .headline = TR_LATER("It waits while the job saves state."),
    .fix = TR_LATER("save less often. Risk: more work is lost in a crash."),
};
