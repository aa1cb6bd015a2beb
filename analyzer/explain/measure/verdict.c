#include "explain/measure/verdict.h"

#include <math.h>

/* What was seen stands for what was missed if it is at least this many times as long. */
#define SEEN_FACTOR_MIN 4

/* Summed over devices. */
struct evidence_of_idling {
    double window;
    double idle;
    double unsplit; /* time in collectives that may be waiting for an absent rank */
    double open[DOUBT_NO_STEPS + 1]; /* the time that each doubt leaves open */
};

static bool says_nothing(const struct device_report *device) {
    return device->doubt && device->doubt < FIRST_DOUBT_ON_BOUNDS;
}

static void add_device(struct evidence_of_idling *sum, const struct device_report *device,
                       double waiting) {
    const struct period_summary *period = report_period(device);
    double window = (double)period->window_ns;
    double idle = (double)period->idle_ns + waiting;
    sum->window += window;
    sum->idle += idle;
    sum->unsplit += (double)period->exchange_ns - device->exchange.waiting_ns;
    sum->open[DOUBT_GUESSED_WORK] += device->guessed_share * window;
    sum->open[DOUBT_CUT_PAUSES] += report_cut_ns(device);
    sum->open[DOUBT_UNSEEN_TIME] +=
        device->missed_ns * SEEN_FACTOR_MIN > window ? device->missed_ns : 0;
    if (report_is_steady(device))
        sum->open[DOUBT_LOST_RECORDS] += (double)report_unseen_ns(device);
    else
        sum->open[DOUBT_NO_STEPS] += idle;
}

static struct judgement weigh(const struct evidence_of_idling *sum, double limit) {
    const double *open = sum->open;
    double whole = MAX(sum->window + open[DOUBT_UNSEEN_TIME], 1);
    double most =
        (sum->idle + open[DOUBT_GUESSED_WORK] + open[DOUBT_CUT_PAUSES] + open[DOUBT_UNSEEN_TIME]) /
        (whole + open[DOUBT_CUT_PAUSES]);
    struct judgement judgement = {
        .share = sum->idle / MAX(sum->window, 1),
        .least = (sum->idle - open[DOUBT_LOST_RECORDS] - open[DOUBT_NO_STEPS]) / whole};
    judgement.is_over = judgement.least > limit;
    if (judgement.is_over || MIN(most, 1) <= limit)
        return judgement;
    /* The largest of the doubts that could carry what was seen across the limit. */
    bool seems_over = judgement.share > limit;
    judgement.doubt = DOUBT_UNSEEN_TIME;
    for (enum doubt doubt = FIRST_DOUBT_ON_BOUNDS; doubt <= DOUBT_NO_STEPS; doubt++)
        if ((doubt > DOUBT_UNSEEN_TIME) == seems_over && open[doubt] > open[judgement.doubt])
            judgement.doubt = doubt;
    return judgement;
}

/* A job that is idle for just that share is starved. */
static double starved_above(void) {
    return nextafter(STARVED_SHARE, 0);
}

/* Devices without steps count only if no other has any. */
static struct judgement judge(const struct report *report, double limit, bool counts_waiting) {
    if (report->missed_processes || !report->devices.count)
        return (struct judgement){.doubt = report->missed_processes ? DOUBT_MISSED_PROCESSES
                                                                    : DOUBT_NO_WORK};
    bool any_steady = false;
    enum doubt doubt = DOUBT_NO_WORK;
    VEC_EACH (device, &report->devices) {
        any_steady |= report_is_steady(device) && !says_nothing(device);
        doubt = says_nothing(device) ? MIN(doubt, device->doubt) : doubt;
    }
    struct evidence_of_idling sum = {0};
    VEC_EACH (device, &report->devices)
        if (report_is_steady(device) == any_steady && !says_nothing(device))
            add_device(&sum, device, counts_waiting ? device->exchange.waiting_ns : 0);
    if (sum.window <= 0 || (!any_steady && doubt == DOUBT_ENDED_EARLY))
        return (struct judgement){.doubt = doubt};
    struct judgement judgement = weigh(&sum, limit);
    if (!judgement.doubt && !judgement.is_over && sum.unsplit >= STARVED_SHARE * sum.window &&
        counts_waiting && (report->ranks.missing.count || report->ranks.lack_numbers))
        judgement.doubt = DOUBT_MISSING_RANKS;
    return judgement;
}

struct judgement verdict_against_limit(const struct report *report, double limit) {
    return report->doubt ? (struct judgement){.doubt = report->doubt} : judge(report, limit, false);
}

void verdict_count_unread(struct device_report *device, struct ending ending) {
    device->missed_ns += (double)ending.unwritten_ns + report_window_ns(device) *
                                                           (double)ending.unread_bytes /
                                                           (double)MAX(ending.offset, 1);
}

/* Idle time that may be start-up still leaves the rest of a device's figures sound. */
void verdict_doubt_device(struct device_report *device) {
    struct evidence_of_idling sum = {0};
    add_device(&sum, device, 0);
    enum doubt doubt = weigh(&sum, starved_above()).doubt;
    if (!device->doubt && doubt != DOUBT_NO_STEPS)
        device->doubt = doubt;
}

/* For a report with no devices: whether it is sure that the GPU did no work. */
static bool unused_is_certain(const struct report *report) {
    VEC_EACH (other, &report->notes)
        if (other->kind == NOTE_INPUT_MISSING)
            return false;
    return report->unused.check && !report->missed_processes && !report->unused.is_in_doubt;
}

void verdict_decide(struct report *report) {
    if (!report->devices.count && unused_is_certain(report)) {
        report->verdict = VERDICT_UNUSED;
        return;
    }
    struct judgement judgement = judge(report, starved_above(), true);
    report->doubt = judgement.doubt;
    report->verdict = judgement.doubt     ? VERDICT_INCONCLUSIVE
                      : judgement.is_over ? VERDICT_STARVED
                                          : VERDICT_BUSY;
}
