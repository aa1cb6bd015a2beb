#include "render/text.h"

#include "render/advice.h"
#include "render/card.h"
#include "render/course.h"
#include "render/fill.h"
#include "render/finding.h"
#include "render/hang.h"
#include "render/notes.h"
#include "render/paragraph.h"
#include "render/price.h"
#include "render/ranks.h"
#include "render/remarks.h"
#include "render/style.h"
#include "render/units.h"
#include "util/text.h"

#include <inttypes.h>

#define BAR_WIDTH 20U
#define ROW_LABEL_WIDTH 21U
#define FINDINGS_SHOWN 3U
/* With more GPUs than this, one of them is not worth the whole story. */
#define DETAILED_DEVICES_MAX 8U
/* Rows smaller than this share of a step are summed into one. */
#define ROW_SHARE 0.002
#define LEFT_OUT_SHARE 0.1

static void print_heading(const struct report *report, const struct device_report *device,
                          FILE *out) {
    const char *title = device->trace ? base_name(device->trace) : report->title;
    paragraph(out, 0, 2, TEXT_REPORT_START "%s on %s (%s)", title ? title : "a job",
              device->name[0] ? device->name : "a GPU", device_label(device).text);
    if (!device->has_steps)
        paragraph(out, 0, 2, "No repeating steps in %s of GPU activity; %s",
                  duration_label((double)device->whole.window_ns).text,
                  device->is_warm ? "no sign of start-up either" : "start-up is included");
    else
        paragraph(out, 0, 2, "%s in %s; %s %s excluded",
                  count_label((double)device->steps, advice_step_word(device)).text,
                  duration_label((double)device->steady.window_ns).text,
                  duration_label((double)device->startup_ns).text,
                  device->is_warm ? "before the first" : "of start-up");
}

static void print_lead(const struct device_report *device, FILE *out) {
    const struct period_summary *before = &device->lead;
    if (!before->idle_ns ||
        (double)before->idle_ns < LEFT_OUT_SHARE * (double)device->steady.window_ns)
        return;
    paragraph(out, 0, 0, "That leaves out the first %s, when it was idle %s (chiefly %s).",
              duration_label((double)before->window_ns).text,
              percent_label((double)before->idle_ns, (double)before->window_ns).text,
              advice_cause_label(device, largest_cause(before->causes)));
}

/* The rest of the last step is always there, and is not worth a word. */
static void print_teardown(const struct device_report *device, FILE *out) {
    const struct period_summary *after = &device->teardown;
    if (!device->has_steps ||
        after->window_ns / 2 < device->steady.window_ns / (int64_t)device->steps ||
        (double)after->idle_ns < LEFT_OUT_SHARE * (double)device->steady.window_ns)
        return;
    paragraph(out, 0, 0,
              "That leaves out the %s after the last %s, when it was idle %s (chiefly %s).",
              duration_label((double)after->window_ns).text, advice_step_word(device),
              percent_label((double)after->idle_ns, (double)after->window_ns).text,
              advice_cause_label(device, largest_cause(after->causes)));
}

static void print_verdict(const struct report *report, const struct device_report *device,
                          FILE *out) {
    const struct period_summary *period = report_period(device);
    struct label idle = percent_label((double)period->idle_ns, (double)period->window_ns);
    const struct finding *first = report->findings.count ? report->findings.items : NULL;
    const char *comment = "No single cause stands out.";
    if (report->verdict == VERDICT_BUSY)
        comment = report->devices.count > 1 ? "Taken together, the GPUs are kept busy."
                                            : "The job keeps it busy.";
    else if (!report_is_steady(device) && !device->doubt)
        comment = "Without steps, that cannot be told apart from start-up.";
    else if (device->doubt == DOUBT_CUT_PAUSES)
        comment = "That is too low: the windows cut off its long pauses.";
    else if (device->doubt == DOUBT_GUESSED_WORK)
        comment = "That is a lower bound: the calls alone cannot show whether it is kept busy.";
    else if (device->doubt == DOUBT_UNHOOKED_WORK)
        comment = "That is too high: NVML saw far more work than the hooked calls account for.";
    else if (report->verdict == VERDICT_INCONCLUSIVE)
        comment = device->trace
                      ? "The GPU may have been running work that the trace lacks."
                      : "That is an upper bound: too many device records are missing to tell.";
    else if (first && first->idle_ns >= period->causes[CAUSE_UNKNOWN])
        comment = finding_headline(report, first);
    else if (period->causes[CAUSE_UNKNOWN] * 2 > period->idle_ns)
        comment =
            device->trace ? "The trace does not show why." : "The recording does not show why.";
    fputc('\n', out);
    char *on_ranks = ranks_headline(report);
    if (on_ranks)
        paragraph(out, 0, 0, "%s", on_ranks);
    free(on_ranks);
    if (report->verdict == VERDICT_INCONCLUSIVE && device->doubt == DOUBT_SHORT_WINDOW)
        paragraph(out, 0, 0,
                  "Inconclusive: the GPU is idle for %s of the %s from its first work to its last, "
                  "but that leaves out much of the trace. Record several steps.",
                  idle.text, duration_label((double)period->window_ns).text);
    else if (report->verdict == VERDICT_INCONCLUSIVE && device->trace)
        paragraph(out, 0, 0, "Inconclusive: no work is on record for %s of the time. %s", idle.text,
                  comment);
    else
        paragraph(out, 0, 0, "GPU idle %s%s. %s", idle.text,
                  device->is_estimated ? " (estimated)" : "", comment);
}

static void print_price(const struct report *report, FILE *out) {
    char *sentence = price_sentence(report);
    if (sentence)
        paragraph(out, 0, 0, "%s", sentence);
    free(sentence);
}

struct row {
    int64_t ns;
    const char *label;
    struct site site;
    bool is_useful;
};

static int compare_rows(const void *left, const void *right) {
    return COMPARE(((const struct row *)right)->ns, ((const struct row *)left)->ns);
}

static void print_row(const struct row *row, double window, double steps, FILE *out) {
    static const char *const EIGHTHS[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    struct label time = duration_label((double)row->ns / steps);
    fprintf(out, "%*s%s  ", 10 - (int)width_of(time.text, strlen(time.text)), "", time.text);
    size_t eighths = MAX((size_t)((double)row->ns / window * BAR_WIDTH * 8 + 0.5), 1);
    style_set_tone(out, row->is_useful ? TONE_GOOD : TONE_BAD);
    for (size_t i = 0; i < eighths / 8; i++)
        fputs("█", out);
    fprintf(out, "%s%*s  ", EIGHTHS[eighths % 8], (int)(BAR_WIDTH - (eighths + 7) / 8), "");
    style_set_tone(out, TONE_PLAIN);
    char *site = shown_text(site_label(row->site).text);
    size_t shown = 0;
    while (site[shown] && (row->site.file || width_of(site, shown + 1) <= ROW_LABEL_WIDTH))
        shown++;
    if (site[shown])
        fprintf(out, "%-23s %.*s…\n", row->label, (int)shown, site);
    else if (site[0])
        fprintf(out, "%-23s %s\n", row->label, site);
    else
        fprintf(out, "%s\n", row->label);
    free(site);
}

static void print_ledger(const struct device_report *device, FILE *out) {
    const struct period_summary *period = report_period(device);
    if (!period->window_ns)
        return;
    double window = (double)period->window_ns;
    double steps = report_steps(device);
    int64_t waiting = (int64_t)device->exchange.waiting_ns;
    struct row rows[CAUSE_COUNT + 3] = {
        {period->busy_ns - period->exchange_ns, "GPU working", {0}, true},
        {waiting, "waiting in collectives", {0}, false},
        {period->exchange_ns - waiting,
         device->exchange.is_split ? "communicating" : "only collectives",
         {0},
         true}};
    struct row rest = {0, "everything else", {0}, false};
    size_t count = 3;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {

        int64_t ns = period->causes[cause];
        if ((double)ns < ROW_SHARE * window)
            rest.ns += ns;
        else
            rows[count++] = (struct row){ns, advice_cause_label(device, cause),
                                         advice_cause_site(device, cause), false};
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    if (device->has_steps)
        fprintf(out, "\nEach %s %s\n", duration_label(window / steps).text,
                advice_step_word(device));
    else
        fprintf(out, "\nThe whole %s\n", duration_label(window).text);
    for (size_t i = 0; i < count; i++)
        if (rows[i].ns)
            print_row(&rows[i], window, steps, out);
    if (rest.ns)
        print_row(&rest, window, steps, out);
}

static void print_fix(const struct report *report, const struct finding *finding, int indent,
                      FILE *out) {
    char *fix = finding_fix(report, finding);
    char *prediction = finding_prediction(report, finding);
    char *other = advice_other_fix(&report->devices.items[finding->device], finding->cause);
    paragraph(out, indent, indent + 2, "Fix: %s", fix);
    paragraph(out, indent + 2, indent + 4, "%s", prediction);
    if (other)
        paragraph(out, indent, indent + 2, "Or: %s", other);
    free(fix);
    free(prediction);
    free(other);
}

static void print_findings(const struct report *report, const struct device_report *device,
                           FILE *out) {
    size_t shown = 0;
    size_t found = 0;
    size_t predicted = 0;
    VEC_EACH (finding, &report->findings) {
        found += &report->devices.items[finding->device] == device;
        predicted +=
            &report->devices.items[finding->device] == device && finding->predicted_speedup > 0;
        if (&report->devices.items[finding->device] != device ||
            shown == (report->devices.count > DETAILED_DEVICES_MAX ? 1 : FINDINGS_SHOWN))
            continue;
        if (shown++)
            fprintf(out, "\nAlso: %s\n", finding_label(report, finding));
        else if (report->verdict == VERDICT_STARVED &&
                 finding->idle_ns >= report_period(device)->causes[CAUSE_UNKNOWN])
            fputs("\nEvidence\n", out);
        else
            fprintf(out, "\nEvidence on %s\n", finding_label(report, finding));
        sentences evidence = finding_evidence(report, finding);
        VEC_EACH (sentence, &evidence)
            paragraph(out, 2, 4, "%s", *sentence);
        sentences_free(&evidence);
        if (shown == 1)
            fputc('\n', out);
        print_fix(report, finding, shown == 1 ? 0 : 2, out);
    }
    if (predicted > 1 && device->all_fixes_speedup > 0) {
        double step = report_step_ns(device);
        fputc('\n', out);
        paragraph(out, 0, 2, "All fixes together%s: %s -> %s (%s). Gains do not add.",
                  found > shown ? ", with the smaller ones that --json lists" : "",
                  duration_label(step).text, duration_label(step / device->all_fixes_speedup).text,
                  factor_label(device->all_fixes_speedup).text);
    }
}

/* For causes that are no finding yet. A finding has it in its evidence. */
static void print_drift(const struct device_report *device, FILE *out) {
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct drift drift = device->evidence[cause].drift;
        if (!drift.last_ns || report_is_finding(device, cause))
            continue;
        fputc('\n', out);
        paragraph(out, 0, 2, "Getting worse: %s grew from %s to %s of each %s over the run.",
                  advice_cause_label(device, cause), duration_label((double)drift.first_ns).text,
                  duration_label((double)drift.last_ns).text, advice_step_word(device));
    }
}

static void print_hangs(const struct report *report, FILE *out) {
    VEC_EACH (hang, &report->hangs) {
        sentences evidence = hang_evidence(hang);
        fputc('\n', out);
        paragraph(out, 0, 2, "Stalled: %s", evidence.items[0]);
        for (size_t i = 1; i < evidence.count; i++)
            paragraph(out, 2, 4, "%s", evidence.items[i]);
        paragraph(out, 0, 2, "Fix: %s", hang_fix(hang));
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
        paragraph(out, 2, 4, "Fix: %s", remark->fix);
    }
    remarks_free(&remarks);
}

static void print_innocent(const struct device_report *device, FILE *out) {
    sentences innocent = advice_innocent(device);
    if (innocent.count)
        fputs("\nNot the problem\n", out);
    VEC_EACH (sentence, &innocent)
        paragraph(out, 2, 4, "%s", *sentence);
    sentences_free(&innocent);
}

static const struct device_report *choose_device(const struct report *report) {
    if (report->findings.count)
        return &report->devices.items[report->findings.items[0].device];
    const struct device_report *chosen = report->devices.items;
    VEC_EACH (device, &report->devices)
        if (device->whole.busy_ns > chosen->whole.busy_ns)
            chosen = device;
    return chosen;
}

static void print_notes(const struct report *report, FILE *out) {
    fputc('\n', out);
    VEC_EACH (note, &report->notes) {
        char *text = note_text(note);
        paragraph(out, 0, 2, "%s", text);
        free(text);
    }
    sentences on_ranks = ranks_notes(report);
    VEC_EACH (note, &on_ranks)
        paragraph(out, 0, 2, "%s", *note);
    sentences_free(&on_ranks);
    if (report->ended.how == END_EXITED && report->ended.number == 0 && !report->incomplete)
        fputs("The job ended normally.\n", out);
    if (report->simulated)
        fputs("These figures are from a simulated GPU.\n", out);
    if (report->lost_events)
        paragraph(out, 0, 2,
                  "Events lost: %" PRIu64 ". The time around them counts as unexplained.",
                  report->lost_events);
    else if (!report->imported)
        fputs("No events lost.\n", out);
    if (report->findings.count)
        fputs("After the fix, record again and run: gpuwhy diff BEFORE AFTER\n", out);
}

void render_text(const struct report *report, FILE *out) {
    if (report->devices.count) {
        const struct device_report *device = choose_device(report);
        print_heading(report, device, out);
        print_hangs(report, out);
        style_set_tone(out, TONE_STRONG);
        print_verdict(report, device, out);
        style_set_tone(out, TONE_PLAIN);
        print_price(report, out);
        print_lead(device, out);
        print_teardown(device, out);
        print_ledger(device, out);
        print_findings(report, device, out);
        print_remarks(report, out);
        if (report->devices.count <= DETAILED_DEVICES_MAX) {
            fill_print(device, out);
            card_print(report, device, out);
            print_drift(device, out);
            course_print(device, out);
            print_innocent(device, out);
        }
        if (report->devices.count > 1)
            ranks_print(report, out);
    } else {
        paragraph(out, 0, 2, TEXT_REPORT_START "%s", report->title ? report->title : "a job");
        print_hangs(report, out);
        if (report->verdict != VERDICT_UNUSED)
            fputs(report->imported
                      ? "\nInconclusive: the trace has no device records, so it cannot "
                        "show whether the GPU\nworked.\n"
                      : "\nInconclusive: the recording has no GPU activity.\n",
                  out);
        print_remarks(report, out);
    }
    print_notes(report, out);
}
