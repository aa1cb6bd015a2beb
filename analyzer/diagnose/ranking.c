#include "diagnose/ranking.h"

#include "diagnose/diagnosis.h"
#include "diagnose/list.h"
#include "diagnose/loading/loading_time.h"
#include "frameworks/drivers.h"

#define NEARLY_AS_GOOD 0.5
#define MERGED (-1.0)

DEFINE_ORDER(compare_bottlenecks, struct bottleneck,
             COMPARE(b->gain * b->weight, a->gain * a->weight)
                 ?: (COMPARE(b->idle_ns, a->idle_ns) ?: COMPARE(a->cause, b->cause)))
DEFINE_ORDER(compare_by_device, struct bottleneck,
             COMPARE(a->device, b->device) ?: compare_bottlenecks(a, b))

static const struct cause_evidence *evidence_of(const struct report *report,
                                                const struct bottleneck *bottleneck) {
    const struct device_report *device = bottleneck_source(report, bottleneck);
    return &report_detail_on(device, bottleneck->cause)->evidence[bottleneck->cause];
}

/* Plain PyTorch has a loader for each phase, where a trainer has one setting for both. */
static bool is_twin(const struct report *report, const struct bottleneck *a,
                    const struct bottleneck *b) {
    if (!a->part || !b->part || a->part->phase != PHASE_TRAINING ||
        b->part->phase != PHASE_EVALUATION || b->of_phase || a->cause != b->cause)
        return false;
    const struct cause_evidence *first = evidence_of(report, a);
    const struct cause_evidence *second = evidence_of(report, b);
    const struct knob_words *workers = knob_words(a->part->drivers, KNOB_WORKERS);
    /* A line of a data set that both use is changed once. */
    bool has_one_fix =
        first->diagnosis == &AVOIDABLE_WORK
            ? costliest_line(a->part).frame &&
                  costliest_line(a->part).frame == costliest_line(b->part).frame
        : a->cause == CAUSE_DATA_LOADING
            ? workers && strcmp(workers->name, knob_words(0, KNOB_WORKERS)->name) != 0
            : a->cause != CAUSE_LAUNCH && first->sites[0].frame == second->sites[0].frame;
    return has_one_fix && first->diagnosis == second->diagnosis &&
           (a->predicted_speedup > 0) == (b->predicted_speedup > 0);
}

static bool covers(const struct report *report, const struct bottleneck *better,
                   const struct bottleneck *other) {
    if (better->of_phase)
        return better->merged_causes & CAUSE_BIT(other->cause);
    return better->part == other->part && !other->of_phase && !other->waiting_ns &&
           (evidence_of(report, better)->covered_causes & CAUSE_BIT(other->cause));
}

/* Evaluating less often costs the user something, and making it faster does not. */
static void drop_if_needless(const struct report *report, struct bottleneck *cheaper,
                             struct bottleneck *rarer) {
    (void)report;
    if (rarer->of_phase && cheaper->part == rarer->part && cheaper->predicted_speedup > 0 &&
        cheaper->gain >= NEARLY_AS_GOOD * rarer->gain) {
        cheaper->rarer_speedup = rarer->predicted_speedup;
        rarer->gain = MERGED;
    }
}

static bool is_no_better(const struct bottleneck *a, const struct bottleneck *b) {
    return a->gain <= b->gain * (1 + FINDING_SHARE) ||
           (b->predicted_speedup > 0 && !(a->predicted_speedup > 0));
}

/* One fix that holds for several causes goes by the largest. */
static bool gives_way(const struct report *report, const struct bottleneck *a,
                      const struct bottleneck *b) {
    return !a->of_phase && !b->of_phase &&
           evidence_of(report, a)->diagnosis == evidence_of(report, b)->diagnosis &&
           a->idle_ns < b->idle_ns && is_no_better(a, b) && covers(report, b, a);
}

static void absorb(const struct report *report, struct bottleneck *kept, struct bottleneck *other) {
    if (is_twin(report, kept, other)) {
        kept->has_twin = true;
        kept->gain += other->gain;
        kept->predicted_speedup =
            kept->predicted_speedup > 0 && kept->gain < 1 ? 1 / (1 - kept->gain) : 0;
    } else if (is_no_better(other, kept) && covers(report, kept, other) &&
               !gives_way(report, kept, other)) {
        kept->merged_causes |= CAUSE_BIT(other->cause) | other->merged_causes;
    } else {
        return;
    }
    kept->idle_ns += other->idle_ns;
    other->gain = MERGED;
}

/* Of one device, and both still standing. The list is in order of device. */
static void for_each_pair(struct report *report,
                          void (*visit)(const struct report *, struct bottleneck *,
                                        struct bottleneck *)) {
    struct bottleneck *own = report->bottlenecks.items;
    VEC_EACH (first, &report->bottlenecks) {
        own = own->device == first->device ? own : first;
        for (struct bottleneck *second = own;
             second <= VEC_LAST(&report->bottlenecks) && second->device == first->device; second++)
            if (second != first && first->gain >= 0 && second->gain >= 0)
                visit(report, first, second);
    }
}

/* A phase that runs less often keeps that part of what its other fixes leave. */
static void combine_fixes(const struct report *report, struct device_report *device) {
    double left[LOOP_PHASES] = {1, 1, 1, 1};
    double run = (double)device->parts[PHASE_TRAINING]->recurrence.run_ns;
    double saved = 0;
    double best = 0;
    VEC_EACH (bottleneck, &report->bottlenecks) {
        if (&report->devices.items[bottleneck->device] != device)
            continue;
        best = MAX(best, bottleneck->predicted_speedup);
        if (bottleneck->factor)
            left[bottleneck->part->phase] = 1.0 / bottleneck->factor;
        if (bottleneck->of_phase && bottleneck->merged_causes)
            left[PHASE_CHECKPOINT] = 1.0 / bottleneck->factor;
    }
    for (enum phase_kind phase = 0; phase < LOOP_PHASES; phase++) {
        const struct device_report *part = device->parts[phase];
        saved +=
            part ? report_window_ns(part) * (1 - left[phase] / MAX(part->all_fixes_speedup, 1)) : 0;
    }
    double all = device->exchange.lateness ? device->all_fixes_speedup : run / MAX(run - saved, 1);
    device->all_fixes_speedup = best > 0 ? MAX(best, all) : 0;
}

/* A whole phase explains the verdict only where it is also the first thing to change. */
static void choose_explanation(struct report *report) {
    const struct bottleneck *first = report->bottlenecks.items;
    const struct bottleneck *largest = first;
    VEC_EACH (bottleneck, &report->bottlenecks)
        largest =
            bottleneck->idle_ns > largest->idle_ns && !bottleneck->of_phase ? bottleneck : largest;
    report->explanation =
        first->of_phase || first->idle_ns * 2 >= largest->idle_ns ? *first : *largest;
}

/* Without a replay nothing has a prediction, and a cause's idle time is all there is to go by. */
static bool is_worth_telling(const struct report *report, const struct bottleneck *bottleneck) {
    if (bottleneck->waiting_ns)
        return true;
    return bottleneck->predicted_speedup > 0
               ? bottleneck->predicted_speedup >= 1 + FINDING_SHARE
               : bottleneck->gain >= FINDING_SHARE ||
                     !bottleneck_source(report, bottleneck)->replay.is_sound;
}

void bottlenecks_rank(struct report *report) {
    VEC_SORT(&report->bottlenecks, compare_by_device);
    for_each_pair(report, drop_if_needless);
    for_each_pair(report, absorb);
    VEC_KEEP_IF(bottleneck, &report->bottlenecks, bottleneck->gain >= 0);
    VEC_SORT(&report->bottlenecks, compare_bottlenecks);
    if (report->bottlenecks.count)
        choose_explanation(report);
    VEC_KEEP_IF(bottleneck, &report->bottlenecks, is_worth_telling(report, bottleneck));
    VEC_EACH (device, &report->devices)
        if (device->parts[PHASE_TRAINING])
            combine_fixes(report, device);
}
