#include "diagnose/cause_labels.h"

#include "diagnose/list.h"

const char *cause_label(const struct device_report *device, enum cause cause) {
    struct evidence evidence = evidence_of_idle(report_detail_on(device, cause), cause);
    if (cause == CAUSE_DATA_LOADING && evidence.idle->loading == LOADING_IN_WORKERS)
        return tr("waiting for a batch");
    for (const struct diagnosis *const *each = DIAGNOSES; *each; each++)
        if ((*each)->label && ((*each)->causes & CAUSE_BIT(cause)) &&
            diagnosis_applies(*each, &evidence))
            return tr((*each)->label);
    return tr("unexplained");
}

struct site cause_site(const struct device_report *device, enum cause cause) {
    const struct cause_evidence *evidence = &device->evidence[cause];
    const struct site_time *top = evidence->sites[0].site.file ? evidence->sites : evidence->labels;
    return top->ns * 3 >= report_period(device)->causes[cause] ? top->site : (struct site){0};
}
