/* Any copies between host and device that no kernel overlaps. */
#include "diagnose/diagnosis.h"

#include "model/events.h"

/* A fix is for one direction, unless it takes out the output that the copies serve. A blocking copy
 * is made of a copy and a sync. */
static bool is_removed(const struct cause_evidence *idle, const struct share *share,
                       const struct account *account) {
    bool is_own =
        share->cause == CAUSE_TRANSFER || (share->cause == CAUSE_SYNC && share_place(share));
    bool is_upload = account->work_kind == WORK_UPLOAD || (account->flags & ACCOUNT_AFTER_UPLOAD);
    bool is_either = idle->purpose || (share->cause == CAUSE_TRANSFER && !account->work_kind);
    return is_own && share_is_named(idle, share) &&
           (is_either || is_upload != is_mostly_downloads(idle));
}

static void change(const struct evidence *evidence, struct scenario *scenario) {
    scenario_remove(scenario, evidence->idle, is_removed, DROP_ALWAYS);
}

static void describe_traffic(const struct evidence *evidence, struct finding *finding,
                             bool is_upload) {
    const struct period_summary *period = report_period(evidence->device);
    const struct traffic *traffic = is_upload ? &period->uploads : &period->downloads;
    if (!matters(evidence, traffic->all.ns))
        return;
    double bytes = (double)traffic->all.bytes;
    struct label size = bytes_label(bytes / evidence->steps);
    struct label rate = bytes_label(bytes * SECOND / (double)traffic->all.ns);
    if (evidence->device->is_estimated) {
        SAY(finding, is_upload ? tr("%s uploads %s.") : tr("%s downloads %s."),
            evidence->period_first, size.text);
        return;
    }
    if (traffic->memory_is_unknown)
        SAY(finding, is_upload ? tr("%s uploads %s at %s/s.") : tr("%s downloads %s at %s/s."),
            evidence->period_first, size.text, rate.text);
    else
        SAY(finding,
            is_upload ? tr("%s uploads %s at %s/s; %s of it is pageable memory.")
                      : tr("%s downloads %s at %s/s; %s of it is pageable memory."),
            evidence->period_first, size.text, rate.text,
            percent_label((double)traffic->pageable_bytes, bytes).text);
    SAY(finding,
        tr("Those copies take %s, apart from any wait for earlier kernels; %s of that overlaps a "
           "kernel."),
        per_step(evidence, traffic->all.ns).text,
        percent_label((double)MAX(traffic->all.ns - traffic->alone_ns, 0), (double)traffic->all.ns)
            .text);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_traffic(evidence, finding, !is_mostly_downloads(evidence->idle));
}

const struct diagnosis EXPOSED_COPIES = {
    .id = "exposed_copies",
    .causes = CAUSE_BIT(CAUSE_TRANSFER),
    .label = TR_LATER("host-device copies"),
    .headline = TR_LATER("It waits for copies between host and device."),
    .fix = TR_LATER("copy from pinned memory on a second stream, a step ahead and without blocking "
                    "(in PyTorch, non_blocking=True), so that kernels run meanwhile. Risk: pinned "
                    "memory cannot be swapped, and a second batch takes GPU memory."),
    .change = change,
    .describe = describe,
};
