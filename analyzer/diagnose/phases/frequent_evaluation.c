/* Evaluation takes a large part of the run, however well it uses the GPU. */
#include "diagnose/phases/less_often.h"
#include "diagnose/phases/phase_words.h"

#define EVALUATION_SHARE_MIN 0.1

static bool applies(const struct evidence *evidence) {
    const struct device_report *part = evidence->device;
    return part->phase == PHASE_EVALUATION && evidence->factor &&
           report_window_ns(part) >= EVALUATION_SHARE_MIN * (double)part->recurrence.run_ns;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device;
    const struct period_summary *period = &part->steady;
    locate_phase(evidence, finding);
    finding->cause =
        period->idle_ns > period->busy_ns ? cause_name(largest_cause(period->causes)) : "gpu_work";
    SET_HEADLINE(finding, tr("Evaluation takes %s of the time."),
                 percent_label(report_window_ns(part), (double)part->recurrence.run_ns).text);
    describe_passes(evidence, finding);
    SAY(finding, tr("Each pass is %s, and the GPU is idle for %s of it."),
        quantity_label(evidence->steps / (double)part->recurrence.passes, NOUN_BATCH).text,
        percent_label((double)period->idle_ns, report_window_ns(part)).text);
    SET_FIX(finding,
            tr("evaluate less often: %s. Risk: coarser curves, and early stopping or a schedule "
               "that follows the score reacts later."),
            advise_less_often(evidence, finding).text);
}

const struct diagnosis FREQUENT_EVALUATION = {
    .id = "frequent_evaluation",
    .scope = SCOPE_PHASE,
    .applies = applies,
    .describe = describe,
    .label = TR_LATER("evaluation"),
};
