#include "results/report.h"

#include "explain/measure/verdict.h"
#include "explain/ranks/rank_numbering.h"
#include "util/text.h"

void report_note(struct report *report, struct note note) {
    VEC_EACH (known, &report->notes)
        if (known->kind == note.kind && known->number == note.number && known->from == note.from &&
            (known->text == note.text ||
             (known->text && note.text && !strcmp(known->text, note.text))))
            return;
    VEC_PUSH(&report->notes, note);
}

const struct period_summary *report_period(const struct device_report *device) {
    return device->has_steps ? &device->steady : &device->whole;
}

const struct device_report *report_detail_on(const struct device_report *device, enum cause cause) {
    return device->evidence[cause].is_in_recent ? device->recent : device;
}

double report_window_ns(const struct device_report *device) {
    return (double)MAX(report_period(device)->window_ns, 1);
}

double report_steps(const struct device_report *device) {
    return (double)MAX(device->steps, 1);
}

double report_step_ns(const struct device_report *device) {
    return (double)report_period(device)->window_ns / report_steps(device);
}

/* Other profilers leave work out without saying so. */
int64_t report_unseen_ns(const struct device_report *device) {
    const struct period_summary *period = report_period(device);
    return period->hole_ns + (device->trace ? period->queued_ns : 0);
}

double report_cut_ns(const struct device_report *device) {
    return 2 * (double)device->edge_ns;
}

bool report_has_collectives(const struct device_report *device) {
    return report_period(device)->collective_ns > report_period(device)->busy_ns / 10;
}

bool report_is_steady(const struct device_report *device) {
    return device->has_steps || device->is_warm;
}

bool report_can_judge(const struct device_report *device) {
    return report_is_steady(device) && !device->doubt;
}

static uint32_t card_index(const struct device_report *device) {
    return device->card.gpu ? device->card.gpu->index : 0;
}

static int compare_devices(const void *left, const void *right) {
    const struct device_report *a = left;
    const struct device_report *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->index != b->index)
        return COMPARE(a->index, b->index);
    if (a->trace && b->trace)
        return strverscmp(a->trace, b->trace);
    return COMPARE(card_index(a), card_index(b));
}

static int compare_findings(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    return a->idle_ns != b->idle_ns ? COMPARE(b->idle_ns, a->idle_ns) : COMPARE(a->cause, b->cause);
}

static bool is_same_place(struct site a, struct site b) {
    return a.file ? a.file == b.file && a.line == b.line : a.function && a.function == b.function;
}

static bool is_at_cleared_line(const struct device_report *device, enum cause cause) {
    const struct evidence *evidence = &device->evidence[cause];
    return is_same_place(device->blocking.site, evidence->sites[0].site) ||
           is_same_place(device->blocking.site, evidence->labels[0].site);
}

/* The brief gap after a read-back is no fault while the GPU is busy. */
bool report_is_finding(const struct device_report *device, enum cause cause) {
    double window = (double)report_period(device)->window_ns;
    bool busy = (double)report_period(device)->idle_ns < STARVED_SHARE * window;
    return report_can_judge(device) && window > 0 && cause != CAUSE_UNKNOWN &&
           !device->evidence[cause].is_negligible &&
           (double)device->evidence[cause].avoidable_ns >= FINDING_SHARE * window &&
           !(busy && cause == CAUSE_SYNC && is_at_cleared_line(device, cause));
}

static int64_t whole_ns(double ns) {
    return (int64_t)MIN(ns, (double)END_OF_TIME);
}

/* A late rank answers for the others' waiting, and a rank's own waiting is never its fault. One
 * line is never both blamed and cleared. */
static void add_findings(struct report *report, size_t index) {
    struct device_report *device = &report->devices.items[index];
    const struct exchange *exchange = &device->exchange;
    bool is_blamed = false;
    for (enum cause cause = 0; cause < CAUSE_COUNT && !ranks_excuse(report, device); cause++) {
        const struct evidence *evidence = &device->evidence[cause];
        bool makes_late = exchange->lateness && exchange->cause == cause;
        struct finding finding = {index, cause, evidence->avoidable_ns, evidence->predicted_speedup,
                                  makes_late ? whole_ns(exchange->held_ns) : 0};
        if (cause == CAUSE_PEER_WAIT)
            finding.idle_ns =
                makes_late ? 0 : finding.idle_ns - whole_ns(exchange->host_waiting_ns);
        if (!makes_late && (!report_is_finding(device, cause) ||
                            (double)finding.idle_ns < FINDING_SHARE * report_window_ns(device)))
            continue;
        finding.idle_ns += finding.waiting_ns;
        VEC_PUSH(&report->findings, finding);
        is_blamed |= is_at_cleared_line(device, cause);
    }
    if (is_blamed)
        device->blocking = (struct blocking_line){0};
}

/* It stands with the device that waits longest, but blames no rank. */
static void add_turns(struct report *report) {
    struct finding finding = {.cause = CAUSE_PEER_WAIT};
    double waiting = 0;
    VEC_EACH (device, &report->devices) {
        waiting += exchange_waiting_ns(&device->exchange);
        if (exchange_waiting_ns(&device->exchange) >
            exchange_waiting_ns(&report->devices.items[finding.device].exchange))
            finding.device = (size_t)(device - report->devices.items);
    }
    finding.idle_ns = finding.waiting_ns = whole_ns(waiting);
    VEC_PUSH(&report->findings, finding);
}

/* Puts the notes on method last, in an order in which they read on from each other. */
static void order_notes(struct report *report) {
    size_t count = report->notes.count;
    for (enum note_kind kind = FIRST_NOTE_ON_METHOD; kind <= LAST_NOTE; kind++) {
        for (size_t i = 0; i < count; i++) {
            struct note note = report->notes.items[i];
            if (note.kind == kind)
                VEC_PUSH(&report->notes, note);
        }
    }
    VEC_KEEP_IF(note, &report->notes,
                note->kind < FIRST_NOTE_ON_METHOD || note >= report->notes.items + count);
}

void report_conclude(struct report *report) {
    order_notes(report);
    VEC_SORT(&report->devices, compare_devices);
    if (numbering_infer(report))
        VEC_SORT(&report->devices, compare_devices);
    VEC_EACH (device, &report->devices)
        verdict_doubt_device(device);
    ranks_compare(report);
    verdict_decide(report);
    for (size_t i = 0; i < report->devices.count; i++) {
        report->simulated |= starts_with(report->devices.items[i].name, "Simulated");
        report->estimated |= report->devices.items[i].is_estimated;
        if (!report->doubt)
            add_findings(report, i);
    }
    VEC_KEEP_IF(note, &report->notes, note->kind != NOTE_COLLECTIVES || !report->ranks.matched);
    if (report->ranks.take_turns && !report->doubt)
        add_turns(report);
    VEC_SORT(&report->findings, compare_findings);
    placement_conclude(report);
}

int32_t report_rank_to_fix(const struct report *report, const struct finding *finding) {
    const struct device_report *device = &report->devices.items[finding->device];
    const struct evidence *evidence = &device->evidence[finding->cause];
    bool is_own = finding->waiting_ns ? device->exchange.lateness != NOT_LATE
                                      : finding->cause != CAUSE_PEER_WAIT ||
                                            evidence->other_gpu_ns > evidence->ns / 2;
    return is_own ? device->rank : -1;
}

void report_free(struct report *report) {
    VEC_EACH (device, &report->devices)
        free(device->recent);
    VEC_EACH (hang, &report->hangs)
        VEC_FREE(&hang->threads);
    VEC_FREE(&report->hangs);
    VEC_EACH (origin, &report->origins)
        free(origin->name);
    VEC_FREE(&report->origins);
    VEC_FREE(&report->runs);
    ranks_free(&report->ranks);
    unused_free(&report->unused);
    placement_free(&report->placement);
    VEC_FREE(&report->blind_spots);
    VEC_FREE(&report->devices);
    VEC_FREE(&report->findings);
    VEC_FREE(&report->notes);
}
