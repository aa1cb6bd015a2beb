#include "render/terminal/report.h"

#include "describe/card.h"
#include "describe/fill.h"
#include "describe/inputs.h"
#include "describe/overview.h"
#include "describe/ranks.h"
#include "describe/trend.h"
#include "diagnose/advice.h"
#include "diagnose/finding.h"
#include "diagnose/hangs/hang.h"
#include "diagnose/remarks.h"
#include "text/language.h"
#include "text/paragraph.h"
#include "text/style.h"
#include "text/units.h"
#include "util/text.h"

#define TIME_WIDTH 10U
#define BAR_WIDTH 20U
#define BAR_WIDTH_MIN 10U
#define LABEL_WIDTH 22U
#define GAP 2U
#define FINDINGS_SHOWN 3U
/* With more GPUs than this, one of them is not worth the whole story. */
#define DETAILED_DEVICES_MAX 8U

/* These free what they print. */
static void print_text(char *text, int hang, FILE *out) {
    paragraph(out, 0, hang, "%s", text);
    free(text);
}

static void print_sentences(sentences list, int indent, int hang, FILE *out) {
    VEC_EACH (sentence, &list)
        paragraph(out, indent, hang, "%s", *sentence);
    sentences_free(&list);
}

static void print_section(const char *title, sentences list, FILE *out) {
    if (list.count)
        print_title(out, title);
    print_sentences(list, 2, 4, out);
}

static void print_heading(const struct report *report, const struct device_report *device,
                          FILE *out) {
    char *title = overview_title(report, device);
    paragraph(out, 0, 2, TEXT_REPORT_START "%s", title);
    free(title);
    if (device)
        print_text(overview_period(device), 2, out);
    print_sentences(origins_read(report), 0, 2, out);
    print_sentences(origins_passed_over(report), 0, 2, out);
}

static void print_verdict(const struct report *report, const struct device_report *device,
                          FILE *out) {
    sentences verdict = overview_verdict(report, device);
    style_set_tone(out, TONE_STRONG);
    if (verdict.count)
        fputc('\n', out);
    print_sentences(verdict, 0, 0, out);
    style_set_tone(out, TONE_PLAIN);
}

struct columns {
    size_t bar;
    size_t label;
};

static size_t site_column(struct columns columns) {
    return TIME_WIDTH + GAP + columns.bar + GAP + columns.label + GAP;
}

/* Long file names take their room from the labels' padding, and then from the bars. */
static struct columns fit_columns(const struct row *rows, size_t count) {
    size_t label = 0;
    size_t site = 0;
    for (const struct row *row = rows; row < rows + count; row++) {
        char *text = shown_text(site_label(row->site).text);
        if (text[0])
            label = MAX(label, width_of(row->label, strlen(row->label)));
        if (row->site.file)
            site = MAX(site, width_of(text, strlen(text)));
        free(text);
    }
    struct columns columns = {BAR_WIDTH, LABEL_WIDTH};
    while (site_column(columns) + site > LINE_WIDTH && columns.label > label)
        columns.label--;
    while (site_column(columns) + site > LINE_WIDTH && columns.bar > BAR_WIDTH_MIN)
        columns.bar--;
    return columns;
}

static void print_row(const struct row *row, const struct device_report *device,
                      struct columns columns, FILE *out) {
    static const char *const EIGHTHS[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    struct label time = duration_label((double)row->ns / report_steps(device));
    fprintf(out, "%*s%s  ", padding_for(time.text, TIME_WIDTH), "", time.text);
    double share = (double)row->ns / report_window_ns(device);
    size_t eighths = MAX((size_t)(share * (double)columns.bar * 8 + 0.5), 1);
    style_set_tone(out, row_is_useful(row) ? TONE_GOOD : TONE_BAD);
    for (size_t i = 0; i < eighths / 8; i++)
        fputs("█", out);
    fprintf(out, "%s%*s  ", EIGHTHS[eighths % 8], (int)(columns.bar - (eighths + 7) / 8), "");
    style_set_tone(out, TONE_PLAIN);
    fputs(row->label, out);
    size_t used = TIME_WIDTH + GAP + columns.bar + GAP + width_of(row->label, strlen(row->label));
    end_row(row->site, used, site_column(columns), out);
}

static void print_ledger(const struct device_report *device, FILE *out) {
    struct row rows[OVERVIEW_ROWS_MAX];
    size_t count = overview_rows(device, rows);
    if (!count)
        return;
    fputc('\n', out);
    print_text(overview_rows_title(device), 0, out);
    struct columns columns = fit_columns(rows, count);
    for (size_t i = 0; i < count; i++)
        print_row(&rows[i], device, columns, out);
}

static void print_fix(const struct report *report, const struct bottleneck *finding, int indent,
                      FILE *out) {
    char *fix = finding_fix(report, finding);
    char *prediction = finding_prediction(report, finding);
    char *other = advice_other_fix(&report->devices.items[finding->device], finding->cause);
    paragraph(out, indent, indent + 2, tr("Fix: %s"), fix);
    paragraph(out, indent + 2, indent + 4, "%s", prediction);
    if (other)
        paragraph(out, indent, indent + 2, tr("Or: %s"), other);
    free(fix);
    free(prediction);
    free(other);
}

static void print_findings(const struct report *report, const struct device_report *device,
                           FILE *out) {
    size_t shown = 0;
    size_t found = 0;
    VEC_EACH (finding, &report->bottlenecks) {
        found += &report->devices.items[finding->device] == device;
        if (&report->devices.items[finding->device] != device ||
            shown == (report->devices.count > DETAILED_DEVICES_MAX ? 1 : FINDINGS_SHOWN))
            continue;
        if (shown++)
            print_title(out, format_label(tr("Also: %s"), finding_label(report, finding)).text);
        else if (report->verdict == VERDICT_STARVED &&
                 finding->idle_ns >= report_period(device)->causes[CAUSE_UNKNOWN])
            print_title(out, tr("Evidence"));
        else
            print_title(out,
                        format_label(tr("Evidence on %s"), finding_label(report, finding)).text);
        print_sentences(finding_evidence(report, finding), 2, 4, out);
        if (shown == 1)
            fputc('\n', out);
        print_fix(report, finding, shown == 1 ? 0 : 2, out);
    }
    char *together = overview_all_fixes(report, device, found == shown);
    if (together) {
        fputc('\n', out);
        print_text(together, 2, out);
    }
}

static void print_drift(const struct device_report *device, FILE *out) {
    sentences drift = overview_drift(device);
    VEC_EACH (sentence, &drift) {
        fputc('\n', out);
        paragraph(out, 0, 2, "%s", *sentence);
    }
    sentences_free(&drift);
}

static void print_hangs(const struct report *report, FILE *out) {
    VEC_EACH (hang, &report->hangs) {
        sentences evidence = hang_evidence(hang);
        fputc('\n', out);
        paragraph(out, 0, 2, tr("Stalled: %s"), evidence.items[0]);
        for (size_t i = 1; i < evidence.count; i++)
            paragraph(out, 2, 4, "%s", evidence.items[i]);
        paragraph(out, 0, 2, tr("Fix: %s"), hang_fix(hang));
        sentences_free(&evidence);
    }
}

static void print_remarks(const struct report *report, FILE *out) {
    remark_list remarks = remarks_of(report);
    VEC_EACH (remark, &remarks) {
        fputc('\n', out);
        paragraph(out, 0, 0, "%s", remark->headline);
        VEC_EACH (sentence, &remark->evidence)
            paragraph(out, 2, 4, "%s", *sentence);
        paragraph(out, 2, 4, tr("Fix: %s"), remark->fix);
    }
    remarks_free(&remarks);
}

static void print_details(const struct device_report *device, FILE *out) {
    fill_print(device, out);
    sentences on_card = {0};
    card_describe(device, &on_card);
    print_sentences(on_card, 2, 4, out);
    print_drift(device, out);
    print_section(tr("Over the run"), trend_sentences(device), out);
    print_section(tr("Worst stalls"), stall_sentences(device), out);
    print_section(tr("Not the problem"), not_the_problem(device), out);
}

void render_text(const struct report *report, FILE *out) {
    const struct device_report *device = overview_device(report);
    print_heading(report, device, out);
    print_hangs(report, out);
    print_verdict(report, device, out);
    if (device) {
        print_sentences(overview_caveats(report, device), 0, 0, out);
        print_ledger(device, out);
        print_findings(report, device, out);
    }
    print_remarks(report, out);
    if (device && !report_is_too_brief(device) && report->devices.count <= DETAILED_DEVICES_MAX)
        print_details(device, out);
    if (report->devices.count > 1) {
        sentences on_ranks = {0};
        ranks_describe(report, &on_ranks);
        print_section(tr("All GPUs"), on_ranks, out);
    }
    fputc('\n', out);
    print_sentences(overview_notes(report), 0, 2, out);
}
