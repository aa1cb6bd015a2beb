/* Any gaps in which the host dispatches and launches kernels. */
#include "diagnose/launch/graph_capture.h"
#include "diagnose/launch/remedies.h"
#include "diagnose/launch/remedy.h"

static void change(const struct evidence *evidence, struct scenario *scenario) {
    CAPTURE_GRAPH.change(evidence, scenario);
}

struct part_time {
    enum step_part part;
    int64_t ns;
};

DEFINE_ORDER(compare_parts, struct part_time, COMPARE(b->ns, a->ns) ?: COMPARE(a->part, b->part))

static void describe_parts(const struct evidence *evidence, struct finding *finding) {
    static const char *const WORDS[PART_COUNT] = {
        [PART_OTHER] = TR_LATER("%s elsewhere"),
        [PART_FORWARD] = TR_LATER("%s in the forward pass"),
        [PART_BACKWARD] = TR_LATER("%s in the backward pass"),
        [PART_OPTIMIZER] = TR_LATER("%s in the optimizer"),
        [PART_ZERO_GRAD] = TR_LATER("%s in zero_grad")};
    AUTO_FREE VEC(struct part_time) parts = {0};
    int64_t rest = evidence->idle->ns;
    for (enum step_part part = PART_OTHER + 1; part < PART_COUNT; part++) {
        int64_t ns = evidence->device->launches.idle_ns[part];
        if (!matters(evidence, ns))
            continue;
        VEC_PUSH(&parts, (struct part_time){part, ns});
        rest -= ns;
    }
    if (!parts.count)
        return;
    VEC_SORT(&parts, compare_parts);
    if (matters(evidence, rest))
        VEC_PUSH(&parts, (struct part_time){PART_OTHER, rest});
    struct label list = {""};
    VEC_EACH (time, &parts) {
        struct label part = format_label(tr(WORDS[time->part]), per_step(evidence, time->ns).text);
        list = list.text[0] ? format_label(tr("%s, %s"), list.text, part.text) : part;
    }
    SAY_FIRST(finding, tr("The gaps in %s are %s."), evidence->period, list.text);
}

static void describe_kernels(const struct evidence *evidence, struct finding *finding) {
    const struct period_summary *period = report_period(evidence->device);
    double kernels = (double)period->kernels.count;
    struct label count = quantity_label(kernels / evidence->steps, NOUN_KERNEL);
    if (evidence->device->is_estimated)
        SAY(finding, tr("%s runs at least %s."), evidence->period_first, count.text);
    else
        SAY(finding, tr("%s runs %s, of %s on average."), evidence->period_first, count.text,
            duration_label((double)period->kernels.ns / kernels).text);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    describe_parts(evidence, finding);
    if (report_period(evidence->device)->kernels.count)
        describe_kernels(evidence, finding);
    remedies_offer_others(evidence, finding);
    if (evidence->idle->diagnosis == finding->diagnosis)
        graph_set_fix(evidence, finding);
}

const struct diagnosis LAUNCH_BOUND = {
    .id = "launch_bound",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .label = TR_LATER("gaps between launches"),
    .headline = TR_LATER("It finishes kernels faster than they are launched."),
    .fix = TR_LATER(
        "launch fewer, larger operations: a fused optimizer, a larger batch, or one "
        "call for what a loop does piece by piece. Risk: a larger batch changes training."),
    .change = change,
    .step_after = graph_step_after,
    .describe = describe,
};
