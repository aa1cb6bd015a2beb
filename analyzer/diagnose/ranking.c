#include "diagnose/ranking.h"

#include "diagnose/diagnosis.h"
#include "frameworks/drivers.h"

DEFINE_ORDER(compare_bottlenecks, struct bottleneck,
             COMPARE(b->gain, a->gain)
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
    bool shares_loader = knob_words(a->part->drivers, KNOB_WORKERS) != knob_words(0, KNOB_WORKERS);
    return first->diagnosis == second->diagnosis && a->cause != CAUSE_LAUNCH &&
           (a->predicted_speedup > 0) == (b->predicted_speedup > 0) &&
           first->sites[0].frame == second->sites[0].frame &&
           (a->cause != CAUSE_DATA_LOADING || shares_loader);
}

static bool covers(const struct report *report, const struct bottleneck *better,
                   const struct bottleneck *other) {
    if (better->of_phase)
        return better->merged_causes & CAUSE_BIT(other->cause);
    return better->part == other->part && !other->of_phase && !other->waiting_ns &&
           (evidence_of(report, better)->covered_causes & CAUSE_BIT(other->cause));
}

static void absorb(const struct report *report, struct bottleneck *kept, struct bottleneck *other) {
    if (is_twin(report, kept, other)) {
        kept->has_twin = true;
        kept->gain += other->gain;
        kept->predicted_speedup =
            kept->predicted_speedup > 0 && kept->gain < 1 ? 1 / (1 - kept->gain) : 0;
    } else if (other->gain <= kept->gain * (1 + FINDING_SHARE) && covers(report, kept, other)) {
        kept->merged_causes |= CAUSE_BIT(other->cause);
    } else {
        return;
    }
    kept->idle_ns += other->idle_ns;
    other->idle_ns = 0;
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

static bool is_worth_telling(const struct bottleneck *bottleneck) {
    return bottleneck->waiting_ns || !(bottleneck->predicted_speedup > 0) ||
           bottleneck->predicted_speedup >= 1 + FINDING_SHARE;
}

void bottlenecks_rank(struct report *report) {
    VEC_SORT(&report->bottlenecks, compare_by_device);
    struct bottleneck *own = report->bottlenecks.items;
    VEC_EACH (kept, &report->bottlenecks) {
        own = own->device == kept->device ? own : kept;
        for (struct bottleneck *other = own;
             other <= VEC_LAST(&report->bottlenecks) && other->device == kept->device; other++)
            if (other != kept && kept->idle_ns && other->idle_ns)
                absorb(report, kept, other);
    }
    VEC_KEEP_IF(bottleneck, &report->bottlenecks, bottleneck->idle_ns || bottleneck->of_phase);
    VEC_SORT(&report->bottlenecks, compare_bottlenecks);
    if (report->bottlenecks.count)
        choose_explanation(report);
    VEC_KEEP_IF(bottleneck, &report->bottlenecks, is_worth_telling(bottleneck));
}
