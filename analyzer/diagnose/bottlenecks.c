#include "diagnose/bottlenecks.h"

#include "explain/ranks/ranks.h"

DEFINE_ORDER(compare_bottlenecks, struct bottleneck,
             COMPARE(b->idle_ns, a->idle_ns) ?: COMPARE(a->cause, b->cause))

static int64_t whole_ns(double ns) {
    return (int64_t)MIN(ns, (double)END_OF_TIME);
}

/* A late rank answers for the others' waiting, and a rank's own waiting is never its fault. One
 * line is never both blamed and cleared. */
static void add_bottlenecks(struct report *report, size_t index) {
    struct device_report *device = &report->devices.items[index];
    const struct exchange *exchange = &device->exchange;
    bool is_blamed = false;
    for (enum cause cause = 0; cause < CAUSE_COUNT && !ranks_excuse(report, device); cause++) {
        const struct cause_evidence *evidence = &device->evidence[cause];
        bool makes_late = exchange->lateness && exchange->cause == cause;
        struct bottleneck bottleneck = {index, cause, evidence->avoidable_ns,
                                        evidence->predicted_speedup,
                                        makes_late ? whole_ns(exchange->held_ns) : 0};
        if (cause == CAUSE_PEER_WAIT)
            bottleneck.idle_ns =
                makes_late ? 0 : bottleneck.idle_ns - whole_ns(exchange->host_waiting_ns);
        if (!makes_late && (!report_is_bottleneck(device, cause) ||
                            (double)bottleneck.idle_ns < FINDING_SHARE * report_window_ns(device)))
            continue;
        bottleneck.idle_ns += bottleneck.waiting_ns;
        VEC_PUSH(&report->bottlenecks, bottleneck);
        is_blamed |= report_is_at_cleared_line(device, cause);
    }
    if (is_blamed)
        device->blocking = (struct blocking_line){0};
}

/* It stands with the device that waits longest, but blames no rank. */
static void add_turns(struct report *report) {
    struct bottleneck bottleneck = {.cause = CAUSE_PEER_WAIT};
    double waiting = 0;
    VEC_EACH (device, &report->devices) {
        waiting += exchange_waiting_ns(&device->exchange);
        if (exchange_waiting_ns(&device->exchange) >
            exchange_waiting_ns(&report->devices.items[bottleneck.device].exchange))
            bottleneck.device = (size_t)(device - report->devices.items);
    }
    bottleneck.idle_ns = bottleneck.waiting_ns = whole_ns(waiting);
    /* With equal work, each step is as long as the mean rank's. */
    double uneven = report->devices.items[bottleneck.device].exchange.uneven_share;
    bottleneck.predicted_speedup = uneven > 0 ? 1 / (1 - uneven) : 0;
    VEC_PUSH(&report->bottlenecks, bottleneck);
}

void bottlenecks_find(struct report *report) {
    if (report->doubt)
        return;
    for (size_t i = 0; i < report->devices.count; i++)
        add_bottlenecks(report, i);
    if (report->ranks.take_turns)
        add_turns(report);
    VEC_SORT(&report->bottlenecks, compare_bottlenecks);
}
