/* Any sync or read-back that lets the queue run dry. */
#include "diagnose/diagnosis.h"

#define CONVERSIONS SIGNS({"torch/_tensor.py", "__format__"}, {"torch/_tensor.py", "__contains__"})

static bool is_removed(const struct cause_evidence *idle, const struct share *share,
                       const struct account *account) {
    bool is_read_back = share->cause == CAUSE_TRANSFER && (account->flags & ACCOUNT_SMALL_COPY) &&
                        share_place(share);
    return (share->cause == CAUSE_SYNC || is_read_back) && share_is_named(idle, share) &&
           !(facts_of(&idle->stacks, share->stack) & CODE_MUST_READ_BACK);
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, is_removed, DROP_UNLESS_NEEDED);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    const struct traffic *downloads = &report_period(evidence->device)->downloads;
    if (is_mostly(idle, CODE_FEEDS_GPU | CODE_UPDATES_TENSOR))
        SET_FIX(
            finding, "%s",
            tr("remove the read-backs: the step uses these values, so keep them on the GPU, and "
               "do the arithmetic on tensors in place of Python numbers. Risk: rounding may "
               "differ."));
    if (idle->syncs)
        SAY(finding, tr("The queue is empty after %s in %s."),
            quantity_label((double)idle->syncs / evidence->steps, NOUN_SYNC).text,
            evidence->period);
    if (downloads->small_copies)
        SAY(finding, tr("%s makes %s of a few values."), evidence->period_first,
            quantity_label((double)downloads->small_copies / evidence->steps, NOUN_READ_BACK).text);
    int64_t hidden =
        time_with(&idle->stacks, CODE_HIDES_READ_BACK) + time_under(&idle->stacks, CONVERSIONS);
    if (hidden * 2 > idle->ns && idle->after_upload_ns * 2 < idle->ns)
        SAY(finding, "%s",
            tr("The line has no .item(), but a tensor is read back wherever Python needs its "
               "value: "
               "as a number, a test, an index or text."));
    if (matters(evidence, idle->after_upload_ns))
        SAY(finding, tr("%s of the time comes from syncs that end a blocking upload."),
            percent_label((double)idle->after_upload_ns, (double)idle->ns).text);
}

const struct diagnosis READ_BACKS = {
    .id = "read_backs",
    .causes = CAUSE_BIT(CAUSE_SYNC),
    .label = TR_LATER("syncs and read-backs"),
    .headline = TR_LATER("It runs dry after each sync or read-back."),
    .fix = TR_LATER("remove the read-backs: keep values on the GPU and read them back together, or "
                    "once every N steps, unless the loop needs them to go on. Risk: errors and "
                    "NaNs show up later."),
    .change = change,
    .describe = describe,
};
