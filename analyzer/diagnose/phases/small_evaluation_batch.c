/* Evaluation in batches so small that launching them is most of its time. Unlike training's batch,
 * this one can grow without changing any result. */
#include "diagnose/phases/small_evaluation_batch.h"

#include "diagnose/launch/small_batch.h"
#include "diagnose/phases/phase_words.h"
#include "diagnose/settings.h"

#define FACTOR_MAX 64U
/* Each doubling must save this much of what the pass takes now. */
#define SAVING_MIN 0.02
#define BATCH_BYTES_MIN 128
#define IDLE_SHARE_MIN 0.2
#define SPEEDUP_MIN 1.5
#define MEMORY_SHARE_MAX 0.9
/* With more in a batch, there may be some for each sample. */
#define READ_BACKS_MAX 16

static double batches_in_pass(const struct device_report *part) {
    return report_steps(part) / (double)MAX(part->recurrence.passes, 1);
}

/* How many of its batches make one of training's; 0 if that is not known. */
static double training_factor(const struct device_report *part) {
    double bytes = (double)part->steady.uploads.all.bytes / report_steps(part);
    /* A few bytes are no batch: that is on the GPU already. */
    bool are_slivers = bytes < BATCH_BYTES_MIN;
    return !are_slivers ? part->recurrence.training_upload / bytes : 0;
}

/* With no gradients to keep, a batch as large as training's fits whatever the peak is. */
void evaluation_batch_choose(const struct predictor *predictor) {
    struct device_report *part = predictor->device;
    if (part->phase != PHASE_EVALUATION || (part->launches.read_backs > READ_BACKS_MAX) ||
        report_has_collectives(part) ||
        (double)part->steady.idle_ns < IDLE_SHARE_MIN * report_window_ns(part))
        return;
    double left = 1;
    for (unsigned factor = 2; factor <= MIN(FACTOR_MAX, batches_in_pass(part)) &&
                              (factor * part->launches.memory_share <= MEMORY_SHARE_MAX ||
                               factor <= training_factor(part));
         factor *= 2) {
        double speedup = batch_speedup(predictor, factor);
        if (!(speedup > 0) || left - 1 / speedup < SAVING_MIN)
            break;
        left = 1 / speedup;
        part->recurrence.batch_factor = factor;
        part->recurrence.batch_speedup = speedup;
    }
}

static bool applies(const struct evidence *evidence) {
    return evidence->device->recurrence.batch_speedup >= SPEEDUP_MIN &&
           (!evidence->device->drivers || setting_name(evidence, KNOB_EVALUATION_BATCH));
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    (void)replayed_ns;
    return report_step_ns(evidence->device) / evidence->device->recurrence.batch_speedup;
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device;
    unsigned factor = part->recurrence.batch_factor;
    locate_phase(evidence, finding);
    finding->label = tr("small evaluation batches");
    SET_HEADLINE(finding,
                 tr("Evaluation takes %s of the time, in batches too small to keep it busy."),
                 percent_label(report_window_ns(part), (double)part->recurrence.run_ns).text);
    describe_passes(evidence, finding);
    SAY(finding, tr("Each pass is %s of %s, and a larger batch needs no more launches."),
        quantity_label(batches_in_pass(part), NOUN_BATCH).text,
        duration_label(report_step_ns(part)).text);
    if (training_factor(part) >= 2)
        SAY(finding, tr("One of training's batches holds %.0f times as much data."),
            training_factor(part));
    if (part->drivers || part->launches.uses_loader)
        SET_FIX(finding,
                tr("raise the batch size of evaluation: set %s. Risk: it takes more memory."),
                advise_factor(evidence, finding, KNOB_EVALUATION_BATCH, factor).text);
    else
        SET_FIX(
            finding,
            tr("raise the batch size of evaluation %u times, so that the same samples take fewer "
               "calls of the model. Risk: it takes more memory, and samples of unlike sizes need "
               "padding."),
            factor);
}

const struct diagnosis SMALL_EVALUATION_BATCH = {
    .id = "small_evaluation_batch",
    .causes = CAUSE_BIT(CAUSE_LAUNCH) | CAUSE_BIT(CAUSE_SYNC),
    .applies = applies,
    .step_after = step_after,
    .proviso = TR_LATER(", for the same number of samples"),
    .also_removes = CAUSE_BIT(CAUSE_LAUNCH) | CAUSE_BIT(CAUSE_SYNC) | CAUSE_BIT(CAUSE_TRANSFER) |
                    CAUSE_BIT(CAUSE_LOGGING),
    .describe = describe,
};
