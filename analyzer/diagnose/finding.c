#include "diagnose/finding.h"

#include "text/language.h"

char *finding_title(const struct finding *finding) {
    return format_text(finding->hang ? tr("Stalled: %s") : "%s", finding->headline);
}

struct label finding_label(const struct finding *finding) {
    return format_label(finding->is_on_phase                 ? "%s"
                        : finding->phase == PHASE_EVALUATION ? tr("%s, in evaluation")
                        : finding->phase == PHASE_OTHER      ? tr("%s, in the loop between updates")
                                                             : "%s",
                        finding->label);
}

void finding_free(struct finding *finding) {
    free(finding->headline);
    texts_free(&finding->evidence);
    free(finding->fix);
    VEC_FREE(&finding->settings);
    free(finding->prediction);
    free(finding->other.fix);
}

void findings_free(finding_list *findings) {
    VEC_EACH (finding, findings)
        finding_free(finding);
    VEC_FREE(findings);
}
