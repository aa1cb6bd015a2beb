/* The verdict, and the findings and notes that are not one device's. */
#include "describe/overview.h"

#include "describe/inputs.h"
#include "page/sections.h"
#include "text/language.h"

#define HANGS_MAX 8U
#define OTHERS_MAX 24U

void page_write_overview(json_writer json, const struct report *report,
                         const finding_list *findings, const struct view *chief) {
    static const char *const VERDICTS[] = {[VERDICT_INCONCLUSIVE] = "inconclusive",
                                           [VERDICT_STARVED] = "starved",
                                           [VERDICT_BUSY] = "busy",
                                           [VERDICT_UNUSED] = "unused"};
    const struct device_report *device = chief ? chief->device : NULL;
    json_open_array(json, "causes");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        json_string(json, NULL, cause_name(cause));
    json_close(json);
    json_string(json, "verdict", VERDICTS[report->verdict]);
    json_bool(json, "simulated", report->simulated);
    json_bool(json, "estimated", report->estimated);
    json_bool(json, "incomplete", report->incomplete);
    json_new_text(json, "title", overview_title(report, device));
    json_new_text(json, "period", device ? overview_period(device) : NULL);
    page_write_sentences(json, "origins", origins_read(report));
    page_write_sentences(json, "passedOver", origins_passed_over(report));
    page_write_sentences(json, "headlines", overview_verdict(report, device));
    page_write_sentences(json, "caveats",
                         device ? overview_caveats(report, device) : (sentences){0});
    size_t left_out = page_write_findings(json, "hangs", findings, SECTION_HANG, chief, HANGS_MAX);
    left_out += page_write_findings(json, "remarks", findings, SECTION_OTHER, chief, OTHERS_MAX);
    if (left_out)
        json_new_text(json, "leftOut",
                      format_text(tr("Further findings, which --json lists: %zu."), left_out));
    page_write_sentences(json, "notes", overview_notes(report, true));
}
