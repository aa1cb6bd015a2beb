#include "explain/report.h"

#include "util/text.h"

#define STARVED_SHARE 0.10
#define FINDING_SHARE 0.03

void report_note(struct report *report, struct note note) {
    VEC_EACH (known, &report->notes)
        if (known->kind == note.kind && known->number == note.number && known->text == note.text)
            return;
    VEC_PUSH(&report->notes, note);
}

const struct period_summary *report_period(const struct device_report *device) {
    return device->has_steps ? &device->steady : &device->whole;
}

static int compare_devices(const void *left, const void *right) {
    const struct device_report *a = left;
    const struct device_report *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->index, b->index);
}

static int compare_findings(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    return a->idle_ns != b->idle_ns ? COMPARE(b->idle_ns, a->idle_ns) : COMPARE(a->cause, b->cause);
}

/* One line is never both blamed and cleared. The brief gap after a read-back is no fault while the
 * GPU is busy; once it is starved, the line is no longer innocent. */
static void add_findings(struct report *report, size_t index) {
    struct device_report *device = &report->devices.items[index];
    double window = (double)device->steady.window_ns;
    bool busy = (double)device->steady.idle_ns < STARVED_SHARE * window;
    struct site cleared = device->innocent.site;
    for (enum cause cause = CAUSE_UNKNOWN + 1; device->has_steps && cause < CAUSE_COUNT; cause++) {
        const struct evidence *evidence = &device->evidence[cause];
        const struct site *site = &evidence->sites[0].site;
        bool at_cleared = site->file && site->file == cleared.file && site->line == cleared.line;
        if ((double)evidence->avoidable_ns < FINDING_SHARE * window ||
            (at_cleared && busy && cause == CAUSE_SYNC))
            continue;
        VEC_PUSH(&report->findings, (struct finding){index, cause, evidence->avoidable_ns});
        if (at_cleared)
            device->innocent = (struct innocent){0};
    }
}

/* Without steps, idle time cannot be told from start-up, so it never makes a job starved. */
static enum verdict judge(const struct report *report) {
    if (!report->devices.count)
        return report->traced && !report->incomplete && !report->may_have_missed_work
                   ? VERDICT_UNUSED
                   : VERDICT_INCONCLUSIVE;
    bool any_steps = false;
    VEC_EACH (device, &report->devices)
        any_steps |= device->has_steps;
    double window = 0;
    double idle = 0;
    double holes = 0;
    VEC_EACH (device, &report->devices) {
        if (device->has_steps != any_steps)
            continue;
        window += (double)report_period(device)->window_ns;
        idle += (double)report_period(device)->idle_ns;
        holes += (double)report_period(device)->hole_ns;
    }
    if (idle < STARVED_SHARE * window)
        return VERDICT_BUSY;
    return any_steps && idle - holes >= STARVED_SHARE * window ? VERDICT_STARVED
                                                               : VERDICT_INCONCLUSIVE;
}

void report_conclude(struct report *report) {
    VEC_SORT(&report->devices, compare_devices);
    for (size_t i = 0; i < report->devices.count; i++) {
        report->simulated |= starts_with(report->devices.items[i].name, "Simulated");
        add_findings(report, i);
    }
    VEC_SORT(&report->findings, compare_findings);
    report->verdict = judge(report);
}

void report_free(struct report *report) {
    VEC_FREE(&report->devices);
    VEC_FREE(&report->findings);
    VEC_FREE(&report->notes);
}
