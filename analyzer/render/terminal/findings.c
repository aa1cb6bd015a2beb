#include "render/terminal/sections.h"

#include "text/language.h"
#include "text/paragraph.h"

static void print_evidence(const struct finding *finding, FILE *out) {
    VEC_EACH (sentence, &finding->evidence)
        paragraph(out, 2, 4, "%s", *sentence);
}

static void print_fix(const struct finding *finding, int indent, FILE *out) {
    paragraph(out, indent, indent + 2, tr("Fix: %s"), finding->fix);
    if (finding->prediction)
        paragraph(out, indent + 2, indent + 4, "%s", finding->prediction);
    if (finding->other.fix)
        paragraph(out, indent, indent + 2, tr("Or: %s"), finding->other.fix);
}

void print_finding(const struct finding *finding, FILE *out) {
    bool leads = finding->section == SECTION_HANG;
    AUTO_FREE char *title = finding_title(finding);
    fputc('\n', out);
    paragraph(out, 0, leads ? 2 : 0, "%s", title);
    print_evidence(finding, out);
    print_fix(finding, leads ? 0 : 2, out);
}

void print_findings(const finding_list *findings, enum section section, FILE *out) {
    VEC_EACH (finding, findings)
        if (finding->section == section)
            print_finding(finding, out);
}

bool print_idle_findings(const finding_list *findings, const struct device_report *device,
                         size_t most, FILE *out) {
    size_t shown = 0;
    VEC_EACH (finding, findings) {
        if (finding->section != SECTION_IDLE || finding->device != device)
            continue;
        if (shown == most)
            return false;
        if (finding->explains_verdict)
            print_title(out, tr("Evidence"));
        else
            print_title(
                out,
                format_label(shown ? tr("Also: %s") : tr("Evidence on %s"), finding->label).text);
        print_evidence(finding, out);
        if (!shown)
            fputc('\n', out);
        print_fix(finding, shown++ ? 2 : 0, out);
    }
    return true;
}
