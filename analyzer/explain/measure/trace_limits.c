#include "explain/measure/trace_limits.h"

#include "explain/measure/capture_quality.h"

/* With more of its idle time in allocating and loading than this, a trace is of a first pass. */
#define ONE_OFF_SHARE_MAX 0.25
#define QUEUED_SHARE_MIN 0.03
#define UNSEEN_LEAD_SHARE_MAX 0.1
#define WINDOW_SHARE_MIN 0.1

static void note(struct report *report, enum note_kind kind, uint64_t number) {
    report_note(report, (struct note){.kind = kind, .number = number});
}

static void note_limit(struct report *report, const char *text) {
    if (text)
        report_note(report, (struct note){.kind = NOTE_FORMAT_LIMIT, .text = text});
}

static bool lacks_much_work(const struct analysis *analysis, const struct device_report *device) {
    const struct period_summary *whole = &device->whole;
    const struct period_summary *period = report_period(device);
    uint64_t orphans = analysis->timeline.orphan_count;
    if (!whole->kernels.count && !whole->graphs)
        return orphans > 0 || whole->causes[CAUSE_UNKNOWN] > whole->idle_ns / 2;
    if (analysis->catalog.provenance.may_lack_work &&
        (double)period->hole_ns >= STARVED_SHARE * (double)period->window_ns)
        return true;
    return orphans * 2 > analysis->launches && whole->hole_ns > 0;
}

/* The window begins with the GPU's first work, and ends with its last. Without several steps, it
 * can leave out most of the time for which the GPU waited. */
static bool window_is_short(const struct device_report *device, const struct analysis *analysis,
                            const struct ledger *ledger) {
    const struct period_summary *period = report_period(device);
    double window = (double)period->window_ns;
    if (device->steps_seen > 1)
        return false;
    if (device->has_steps)
        return (double)(ledger->window_start - ledger->marking.first_step->start) >
               MAX(UNSEEN_LEAD_SHARE_MAX * window, (double)period->idle_ns);
    return (double)period->idle_ns < STARVED_SHARE * window &&
           window < WINDOW_SHARE_MIN *
                        (double)(analysis->timeline.latest -
                                 catalog_job_start(&analysis->catalog, ledger->window_start));
}

void capture_assess_device(struct report *report, struct device_report *device,
                           const struct analysis *analysis, const struct ledger *ledger) {
    const struct period_summary *whole = &device->whole;
    double one_off = (double)(whole->causes[CAUSE_ALLOCATION] + whole->causes[CAUSE_COMPILE]);
    device->is_warm = ledger_is_warm(ledger) &&
                      (device->has_steps || one_off <= ONE_OFF_SHARE_MAX * (double)whole->idle_ns);
    device->doubt = lacks_much_work(analysis, device)               ? DOUBT_MISSING_WORK
                    : report_period(device)->window_ns < WINDOW_MIN ? DOUBT_TINY_WINDOW
                    : window_is_short(device, analysis, ledger)     ? DOUBT_SHORT_WINDOW
                                                                    : DOUBT_NONE;
    const struct period_summary *period = report_period(device);
    if ((double)period->queued_ns > QUEUED_SHARE_MIN * (double)period->window_ns)
        note(report, NOTE_QUEUED, 0);
    if (analysis->catalog.provenance.may_lack_work && whole->hole_ns)
        note(report, NOTE_CUT_AMONG_WORK, 0);
    if (device->steps_seen == 1)
        note(report, NOTE_ONE_STEP, 0);
    if (whole->graphs)
        note(report, NOTE_WHOLE_GRAPHS, 0);
}

void capture_assess_trace(struct report *report, const struct analysis *analysis,
                          bool input_is_whole) {
    bool has_work = analysis_has_work(analysis);
    const struct provenance *provenance = &analysis->catalog.provenance;
    report->traced |= has_work;
    report->lost_events += provenance->unusable_records;
    if (!has_work && analysis->launches)
        note(report, NOTE_ONLY_LAUNCHES, analysis->launches);
    else if (!has_work && input_is_whole)
        report_note(report, (struct note){.kind = NOTE_NO_DEVICE_RECORDS,
                                          .text = provenance->notes->how_to_capture_work});
    if (provenance->complaint)
        report_note(report,
                    (struct note){.kind = NOTE_COMPLAINT,
                                  .text = catalog_text(&analysis->catalog, provenance->complaint)});
    if (!has_work)
        return;
    const struct format_notes *notes = provenance->notes;
    note_limit(report, notes->limits);
    if (!provenance->has_lines)
        note_limit(report,
                   provenance->has_functions ? notes->without_lines : notes->without_stacks);
    if (input_is_whole && !provenance->has_ranges)
        note_limit(report, notes->without_ranges);
    if (input_is_whole && !provenance->has_os_calls)
        note_limit(report, notes->without_os_calls);
}
