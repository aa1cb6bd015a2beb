/* Any gaps in which the host dispatches and launches kernels. */
#include "diagnose/diagnosis.h"

/* A larger batch is nearly free if it could grow by this much before the GPU holds the step up. */
#define FREE_BATCH_FACTOR 1.5

static bool is_incidental(const struct share *share, const struct account *account) {
    return (share->cause == CAUSE_HOST_COMPUTE || share->cause == CAUSE_HOST_WAIT) &&
           !account->group && account->length <= UNDER_10_MS &&
           !(account->flags & ACCOUNT_IMPORTED);
}

/* A graph runs none of the Python that it stands for. */
static bool is_removed(const struct cause_evidence *idle, const struct share *share,
                       const struct account *account) {
    (void)idle;
    return share->cause == CAUSE_LAUNCH || (share->launches && is_incidental(share, account));
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, is_removed, DROP_NOTHING);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct period_summary *period = report_period(evidence->device);
    double kernels = (double)period->kernels.count;
    if (!period->kernels.count)
        return;
    if (evidence->device->is_estimated) {
        SAY(finding, tr("%s runs at least %s."), evidence->period_first,
            quantity_label(kernels / evidence->steps, NOUN_KERNEL).text);
        return;
    }
    SAY(finding, tr("%s runs %s, of %s on average."), evidence->period_first,
        quantity_label(kernels / evidence->steps, NOUN_KERNEL).text,
        duration_label((double)period->kernels.ns / kernels).text);
    double host = (double)MAX(evidence->idle->host_ns, evidence->idle->ns);
    double room = (double)(period->busy_ns + evidence->idle->ns) / (double)MAX(period->busy_ns, 1);
    if (room >= FREE_BATCH_FACTOR)
        SAY(finding,
            tr("Launching one takes the host %s, so a batch up to about %s as large would come "
               "nearly free, if memory and the training recipe allow it."),
            duration_label(host / kernels).text, factor_label(room).text);
    else
        SAY(finding,
            tr("Launching one takes the host %s, so a larger batch would not come free: fewer "
               "launches are the better fix."),
            duration_label(host / kernels).text);
}

const struct diagnosis LAUNCH_BOUND = {
    .id = "launch_bound",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .label = TR_LATER("gaps between launches"),
    .headline = TR_LATER("It finishes kernels faster than they are launched."),
    .fix = TR_LATER(
        "launch the step as a CUDA graph, or with torch.compile(mode=\"reduce-overhead\"). Risk: "
        "graphs need fixed shapes and no read-backs inside them, and take more memory."),
    .change = change,
    .describe = describe,
};
