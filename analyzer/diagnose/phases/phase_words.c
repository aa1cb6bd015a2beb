#include "diagnose/phases/phase_words.h"

struct label passes_label(enum phase_kind phase, uint64_t passes, double ns) {
    struct noun noun = phase == PHASE_CHECKPOINT ? NOUN_SAVE : NOUN_PASS;
    return format_label(tr("%s of %s"), quantity_label((double)MAX(passes, 1), noun).text,
                        duration_label(ns / (double)MAX(passes, 1)).text);
}

void describe_passes(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device;
    const struct recurrence *recurrence = &part->recurrence;
    struct label passes = passes_label(part->phase, recurrence->passes, report_window_ns(part));
    struct label share = percent_label(report_window_ns(part), (double)recurrence->run_ns);
    if (recurrence->interval > 1)
        SAY(finding, tr("%s, one every %s: %s of the time after start-up."), passes.text,
            quantity_label((double)recurrence->interval, NOUN_STEP).text, share.text);
    else
        SAY(finding, tr("%s: %s of the time after start-up."), passes.text, share.text);
}

void locate_phase(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device;
    const struct stack_time *call = &part->recurrence.call;
    finding->site = site_of_frame(part->catalog, call->site);
    finding->via = callee_of_frame(part->catalog, call->callee);
    finding->is_on_phase = true;
    texts_free(&finding->evidence);
    if (finding->via.package[0])
        SAY(finding, tr("It runs in %s."), callee_label(&finding->via).text);
}
