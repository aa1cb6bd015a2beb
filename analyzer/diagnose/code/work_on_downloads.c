/* Tensors that are downloaded so that the CPU can compute on them, as for an average of weights. */
#include "diagnose/idle/removals.h"

#define AVERAGES                                                                                   \
    SIGNS({"torch/optim/swa_utils.py", NULL}, {"/model_ema.py", NULL}, {"ema_pytorch/", NULL})

static const struct cause_evidence *copies_of(const struct evidence *evidence) {
    return &evidence->device->evidence[CAUSE_TRANSFER];
}

static bool updates_tensors(const struct cause_evidence *copies) {
    return is_mostly(copies, CODE_UPDATES_TENSOR) ||
           time_under(&copies->stacks, AVERAGES) * 2 > copies->ns;
}

static bool applies(const struct evidence *evidence) {
    const struct cause_evidence *copies = copies_of(evidence);
    const struct cause_evidence *idle = evidence->idle;
    const struct cause_evidence *work = &evidence->device->evidence[CAUSE_HOST_COMPUTE];
    const struct traffic *downloads = &report_period(evidence->device)->downloads;
    bool are_few_values = downloads->small_copies * 10 > downloads->all.count * 9;
    if (!is_mostly_downloads(copies) || are_few_values || copies->purpose ||
        is_mostly(copies, CODE_GIVES_ACTION | CODE_ONLY_REPORTS) ||
        (double)copies->ns < FINDING_SHARE * report_window_ns(evidence->device))
        return false;
    bool computes = time_in_code(&work->stacks, &copies->users) * 4 > copies->ns &&
                    !is_mostly(copies, CODE_IN_LIBRARY);
    return (updates_tensors(copies) || computes) &&
           (idle == copies || time_in_code(&idle->stacks, &copies->users) * 2 > idle->ns);
}

/* An update is about one kernel in place of each download. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    const struct period_summary *period = report_period(evidence->device);
    const struct amount *downloads = &period->downloads.all;
    remove_code(evidence, scenario,
                (struct code_choice){&copies_of(evidence)->users, AVERAGES, true});
    scenario->device_saving = -MIN((double)downloads->count / (double)MAX(period->kernels.count, 1),
                                   (double)downloads->ns / (double)MAX(period->kernels.ns, 1));
}

/* Other work may be any number of kernels. */
static double step_after(const struct evidence *evidence, double replayed_ns) {
    return updates_tensors(copies_of(evidence)) ? replayed_ns : 0;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    double bytes = (double)report_period(evidence->device)->downloads.all.bytes / evidence->steps;
    const struct cause_evidence *work = &evidence->device->evidence[CAUSE_HOST_COMPUTE];
    int64_t computing = time_in_code(&work->stacks, &copies_of(evidence)->users);
    if (evidence->cause == CAUSE_TRANSFER && matters(evidence, computing))
        SAY(finding, tr("The CPU then computes on them for %s."),
            per_step(evidence, computing).text);
    if (updates_tensors(copies_of(evidence)))
        SET_FIX(finding,
                tr("keep the tensors that this updates, such as an average of the weights, on the "
                   "GPU, so that nothing is downloaded. Risk: up to %s more GPU memory."),
                bytes_label(bytes).text);
}

const struct diagnosis WORK_ON_DOWNLOADS = {
    .id = "work_on_downloads",
    .causes = CAUSE_BIT(CAUSE_TRANSFER) | CAUSE_BIT(CAUSE_HOST_COMPUTE) | CAUSE_BIT(CAUSE_SYNC),
    .headline = TR_LATER("It waits while tensors are downloaded and the CPU computes on them."),
    .fix = TR_LATER("do this work on the GPU, and download only its result. Risk: more GPU memory, "
                    "and rounding may differ."),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .step_after = step_after,
    .describe = describe,
};
