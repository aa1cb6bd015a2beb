#include "diagnose/diagnosis.h"

void diagnosis_set_fixed_words(const struct diagnosis *diagnosis, const struct evidence *evidence,
                               struct finding *finding) {
    finding->diagnosis = diagnosis;
    finding->cause = diagnosis->topic   ? diagnosis->topic
                     : evidence->hang   ? "stalled"
                     : evidence->survey ? "gpu_unused"
                     : evidence->idle   ? cause_name(evidence->cause)
                                        : diagnosis->id;
    finding->detail = diagnosis->detail;
    finding->brief = diagnosis->brief;
    if (diagnosis->headline)
        SET_HEADLINE(finding, "%s", tr(diagnosis->headline));
    if (diagnosis->fix)
        SET_FIX(finding, "%s", tr(diagnosis->fix));
}

void diagnosis_describe(const struct diagnosis *diagnosis, const struct evidence *evidence,
                        struct finding *finding) {
    diagnosis_set_fixed_words(diagnosis, evidence, finding);
    if (diagnosis->describe)
        diagnosis->describe(evidence, finding);
}

struct evidence evidence_of_idle(const struct device_report *device, enum cause cause) {
    struct evidence evidence = evidence_of_device(NULL, device);
    evidence.cause = cause;
    evidence.idle = &device->evidence[cause];
    return evidence;
}

struct evidence evidence_of_device(const struct report *report,
                                   const struct device_report *device) {
    return (struct evidence){.report = report,
                             .device = device,
                             .steps = report_steps(device),
                             .period = period_name(device),
                             .period_first =
                                 !device->has_steps                  ? tr("The trace")
                                 : device->phase == PHASE_EVALUATION ? tr("Each evaluation batch")
                                 : device->phase == PHASE_OTHER      ? tr("Each turn of the loop")
                                 : device->phase == PHASE_CHECKPOINT ? tr("Each save")
                                 : device->basis == BASIS_REPEAT     ? tr("Each repeat")
                                                                     : tr("Each step")};
}

double unpredictable(const struct evidence *evidence, double replayed_ns) {
    (void)evidence, (void)replayed_ns;
    return 0;
}
