#include "diagnose/prediction_words.h"

static struct label gain_label(const struct device_report *device, double speedup,
                               double run_speedup) {
    double step = report_step_ns(device);
    struct label now = duration_label(step);
    struct label then = duration_label(step / speedup);
    struct label factor = factor_label(speedup);
    if (device->recurrence.run_ns)
        return format_label(tr("%s -> %s per %s (%s for the whole run)"), now.text, then.text,
                            step_word(device), factor_label(run_speedup).text);
    return device->has_steps
               ? format_label(tr("%s -> %s per %s (%s)"), now.text, then.text, step_word(device),
                              factor.text)
               : format_label(tr("%s -> %s in all (%s)"), now.text, then.text, factor.text);
}

static const char *proviso(const struct device_report *device, enum cause cause) {
    if (cause == CAUSE_DATA_LOADING && !device->loader.is_measured)
        return tr(", if cores and disk keep up");
    if (device->exchange.lateness)
        return tr(", until another rank is the last");
    if (report_has_collectives(device))
        return tr(", if the other ranks keep up");
    return cause == CAUSE_LAUNCH && !device->knows_own_cost
               ? tr(", roughly: recording distorts short launches")
               : "";
}

/* A phase that runs less often has steps as long as before. */
static char *rarer_prediction(const struct device_report *part, double speedup) {
    double run = (double)part->recurrence.run_ns;
    if (!(speedup > 0))
        return format_text(tr("No prediction: it happened only once."));
    return format_text(tr("Predicted: %s -> %s in all, after start-up (%s)"),
                       duration_label(run).text, duration_label(run / speedup).text,
                       factor_label(speedup).text);
}

static char *prediction(const struct device_report *device, enum cause cause,
                        const struct finding *finding) {
    const struct diagnosis *diagnosis = finding->diagnosis;
    const struct cause_evidence *idle = &device->evidence[cause];
    if (diagnosis->scope == SCOPE_PHASE || device->phase == PHASE_CHECKPOINT)
        return rarer_prediction(device, finding->predicted_speedup);
    if (idle->predicted_speedup > 0 && !(finding->predicted_speedup >= 1 + FINDING_SHARE))
        return format_text(tr(
            "No prediction: another limit would take its place, so it may buy little by itself."));
    if (idle->predicted_speedup > 0)
        return format_text(
            tr("Predicted: %s%s"),
            gain_label(device, idle->predicted_speedup, finding->predicted_speedup).text,
            diagnosis->proviso ? tr(diagnosis->proviso) : proviso(device, cause));
    if (device->recent)
        return format_text(tr("No prediction: the events that show this were dropped."));
    if (device->is_estimated)
        return format_text(tr("No prediction: that takes measured device times."));
    if (device->replay.lacks_work)
        return format_text(
            tr("No prediction: too much of the GPU's work, or of its launches, is not on record."));
    if (!device->replay.is_sound && device->replay.error == 0)
        return format_text(tr("No prediction: there are no kernels to replay."));
    if (!device->replay.is_sound)
        return format_text(tr("No prediction: a replay of the run as it is misses its time by %s."),
                           percent_label(MAX(device->replay.error, -device->replay.error), 1).text);
    if (diagnosis->no_prediction)
        return format_text("%s", tr(diagnosis->no_prediction));
    return format_text(tr("No prediction: the gain depends on code that has not run yet."));
}

void describe_prediction(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    finding->prediction = prediction(evidence->device, evidence->cause, finding);
    if (!(idle->speedup_without_sync > 0))
        return;
    finding->other.site = idle->exposing_sync;
    finding->other.predicted_speedup =
        report_run_speedup(evidence->device, idle->speedup_without_sync);
    finding->other.fix = format_text(
        tr("drop the sync %s, by reading its value a step later, so that this runs "
           "while the GPU works. Predicted: %s. Risk: the value lags a step."),
        place_label(idle->exposing_sync).text,
        gain_label(evidence->device, idle->speedup_without_sync, finding->other.predicted_speedup)
            .text);
}

void describe_ranks_prediction(const struct evidence *evidence, struct finding *finding) {
    finding->prediction =
        finding->predicted_speedup > 0
            ? format_text(tr("Predicted: %s%s"),
                          gain_label(evidence->device, finding->predicted_speedup, 0).text,
                          tr(", if the work is shared evenly"))
            : format_text(tr("No prediction: the gain depends on what the late rank is rid of."));
}
