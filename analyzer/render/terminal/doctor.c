#include "render/terminal/outputs.h"

#include "render/terminal/sections.h"
#include "text/paragraph.h"

void doctor_print_text(const struct checkup *checkup, const struct health *health, FILE *out) {
    static const char *const MARKS[] = {TR_LATER("ok"), TR_LATER("warning"), TR_LATER("PROBLEM")};
    enum { INDENT = 9 };
    check_list checks = doctor_checks(checkup, health);
    VEC_EACH (check, &checks) {
        const char *mark = tr(MARKS[check->status]);
        fprintf(out, "%s%*s%s\n", mark, padding_for(mark, INDENT), "", check->title);
        VEC_EACH (line, &check->lines)
            paragraph(out, INDENT + 2, INDENT + 4, "%s", *line);
    }
    doctor_checks_free(&checks);
    VEC_EACH (blocker, &health->blockers) {
        struct finding finding = blocker_finding(&checkup->survey, blocker);
        print_finding(&finding, out);
        finding_free(&finding);
    }
    if (health->is_clear)
        fprintf(out, "\n%s\n", tr("Nothing was found that would keep a job from the GPU."));
    if (strncmp(checkup->survey.driver.gpu, "Simulated", strlen("Simulated")) == 0)
        fprintf(out, "%s\n", tr("This is a simulated GPU."));
}
