/* The verdict, and the findings and notes that are not one device's. */
#include "describe/overview.h"

#include "describe/inputs.h"
#include "diagnose/hangs/hang.h"
#include "diagnose/remarks.h"
#include "page/sections.h"
#include "text/language.h"

#define HANGS_MAX 8U
#define REMARKS_MAX 24U

static void write_hangs(json_writer json, const struct report *report, const struct view *chief) {
    json_open_array(json, "hangs");
    for (size_t i = 0; i < MIN(report->hangs.count, HANGS_MAX); i++) {
        const struct hang *hang = &report->hangs.items[i];
        sentences evidence = hang_evidence(hang);
        json_open_object(json, NULL);
        page_write_text(json, "headline", format_text(tr("Stalled: %s"), evidence.items[0]));
        free(evidence.items[0]);
        VEC_DROP_FIRST(&evidence, 1);
        page_write_sentences(json, "evidence", evidence);
        json_string(json, "fix", hang_fix(hang));
        json_open_array(json, "excerpts");
        if (hang->threads.count)
            page_write_source(json, chief, hang->threads.items->site);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_remarks(json_writer json, const struct report *report, const struct view *chief) {
    remark_list remarks = remarks_of(report);
    json_open_array(json, "remarks");
    for (size_t i = 0; i < MIN(remarks.count, REMARKS_MAX); i++) {
        struct remark *remark = &remarks.items[i];
        json_open_object(json, NULL);
        json_string(json, "headline", remark->headline);
        page_write_sentences(json, "evidence", remark->evidence);
        remark->evidence = (sentences){0};
        json_string(json, "fix", remark->fix);
        json_open_array(json, "excerpts");
        page_write_source(json, chief, remark->site);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
    size_t left_out = remarks.count - MIN(remarks.count, REMARKS_MAX) + report->hangs.count -
                      MIN(report->hangs.count, HANGS_MAX);
    if (left_out)
        page_write_text(json, "leftOut",
                        format_text(tr("Further findings, which --json lists: %zu."), left_out));
    remarks_free(&remarks);
}

void page_write_overview(json_writer json, const struct report *report, const struct view *chief) {
    static const char *const VERDICTS[] = {[VERDICT_INCONCLUSIVE] = "inconclusive",
                                           [VERDICT_STARVED] = "starved",
                                           [VERDICT_BUSY] = "busy",
                                           [VERDICT_UNUSED] = "unused"};
    const struct device_report *device = chief ? chief->device : NULL;
    json_open_array(json, "causes");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        json_string(json, NULL, cause_name(cause));
    json_close_array(json);
    json_string(json, "verdict", VERDICTS[report->verdict]);
    json_bool(json, "simulated", report->simulated);
    json_bool(json, "estimated", report->estimated);
    json_bool(json, "incomplete", report->incomplete);
    page_write_text(json, "title", overview_title(report, device));
    page_write_text(json, "period", device ? overview_period(device) : NULL);
    page_write_sentences(json, "origins", origins_read(report));
    page_write_sentences(json, "passedOver", origins_passed_over(report));
    page_write_sentences(json, "headlines", overview_verdict(report, device));
    page_write_sentences(json, "caveats",
                         device ? overview_caveats(report, device) : (sentences){0});
    write_hangs(json, report, chief);
    write_remarks(json, report, chief);
    page_write_sentences(json, "notes", overview_notes(report));
}
