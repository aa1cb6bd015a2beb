/* Any sync or read-back that lets the queue run dry. */
#include "diagnose/diagnosis.h"

static bool is_removed(const struct cause_evidence *idle, const struct share *share,
                       const struct account *account) {
    bool is_read_back = share->cause == CAUSE_TRANSFER && (account->flags & ACCOUNT_SMALL_COPY) &&
                        share_place(share);
    return (share->cause == CAUSE_SYNC || is_read_back) && share_is_named(idle, share);
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, is_removed, DROP_UNLESS_NEEDED);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    const struct traffic *downloads = &report_period(evidence->device)->downloads;
    if (idle->syncs)
        SAY(finding, tr("The queue is empty after %s in %s."),
            quantity_label((double)idle->syncs / evidence->steps, NOUN_SYNC).text,
            evidence->period);
    if (downloads->small_copies)
        SAY(finding, tr("%s makes %s of a few values."), evidence->period_first,
            quantity_label((double)downloads->small_copies / evidence->steps, NOUN_READ_BACK).text);
    if (matters(evidence, idle->after_upload_ns))
        SAY(finding, tr("%s of the time comes from syncs that end a blocking upload."),
            percent_label((double)idle->after_upload_ns, (double)idle->ns).text);
}

const struct diagnosis READ_BACKS = {
    .id = "read_backs",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .label = TR_LATER("syncs and read-backs"),
    .headline = TR_LATER("It runs dry after each sync or read-back."),
    .fix = TR_LATER("keep values on the GPU and read them back once every N steps, unless the loop "
                    "needs them to go on. Risk: errors and NaNs show up later."),
    .change = change,
    .describe = describe,
};
