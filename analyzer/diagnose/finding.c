#include "diagnose/finding.h"

#include "describe/ranks.h"
#include "text/language.h"

static const struct device_report *device_of(const struct report *report,
                                             const struct bottleneck *finding) {
    return &report->devices.items[finding->device];
}

const char *finding_label(const struct report *report, const struct bottleneck *finding) {
    return bottleneck_is_only_lateness(finding)
               ? tr("ranks that come late")
               : advice_cause_label(device_of(report, finding), finding->cause);
}

const char *finding_headline(const struct report *report, const struct bottleneck *finding) {
    const struct device_report *device = device_of(report, finding);
    return bottleneck_is_only_lateness(finding) ? ranks_reason(device)
                                                : advice_headline(device, finding->cause);
}

sentences finding_evidence(const struct report *report, const struct bottleneck *finding) {
    sentences evidence = finding->waiting_ns ? ranks_evidence(report, finding) : (sentences){0};
    sentences own = bottleneck_is_only_lateness(finding)
                        ? (sentences){0}
                        : advice_evidence(device_of(report, finding), finding->cause);
    VEC_EACH (sentence, &own)
        VEC_PUSH(&evidence, *sentence);
    VEC_FREE(&own);
    return evidence;
}

char *finding_fix(const struct report *report, const struct bottleneck *finding) {
    const struct device_report *device = device_of(report, finding);
    return bottleneck_is_only_lateness(finding) ? format_text("%s", ranks_fix(device))
                                                : advice_fix(device, finding->cause);
}

char *finding_prediction(const struct report *report, const struct bottleneck *finding) {
    if (bottleneck_is_only_lateness(finding))
        return format_text(tr("No prediction: the gain depends on what the late rank is rid of."));
    return advice_prediction(device_of(report, finding), finding->cause);
}
