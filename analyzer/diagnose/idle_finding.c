#include "diagnose/idle_finding.h"

#include "diagnose/cause_labels.h"
#include "diagnose/list.h"
#include "diagnose/phases/phase_words.h"
#include "diagnose/prediction_words.h"
#include "diagnose/ranks/lateness_words.h"

#include <ctype.h>
#include <inttypes.h>

#define CALLEE_SHARE 0.1
#define PAUSES_SHARE 0.8
#define STEPS_PER_PAUSE_MIN 3

static void describe_places(const struct evidence *evidence, struct finding *finding,
                            const struct site_time *places) {
    for (size_t i = 0; i < TOP_SITES && places[i].site.function; i++) {
        const struct site *site = &places[i].site;
        if (i > 0 && !matters(evidence, places[i].ns))
            continue;
        struct label time = per_step(evidence, places[i].ns);
        if (site_has_exact_line(*site))
            SAY(finding, tr("%s of %s is %s, in %s."), time.text, evidence->period,
                place_label(*site).text, site->function);
        else
            SAY(finding, tr("%s of %s is %s."), time.text, evidence->period,
                place_label(*site).text);
    }
}

static void describe_inference(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    struct label time = per_step(evidence, idle->inferred_ns);
    struct label from = site_label(idle->inferred_from);
    struct label to = site_label(idle->inferred_to);
    bool is_bounded = from.text[0] && to.text[0];
    if (!matters(evidence, idle->inferred_ns))
        return;
    if (!evidence->device->trace) {
        if (is_bounded)
            SAY(finding,
                tr("%s of each step is unsampled CPU time, most of it after the call at %s and "
                   "before the one at %s."),
                time.text, from.text, to.text);
    } else if (evidence->cause == CAUSE_LAUNCH) {
        SAY(finding,
            tr("%s of %s lies outside any operator or call, in gaps under 1 ms, and is inferred to "
               "be dispatch."),
            time.text, evidence->period);
    } else if (evidence->cause == CAUSE_HOST_COMPUTE) {
        SAY(finding,
            tr("%s of %s lies outside any operator or call, in gaps of 1 ms or more. It is "
               "inferred to be CPU work, but could be I/O or a wait."),
            time.text, evidence->period);
        if (is_bounded)
            SAY(finding, tr("%s of that comes after %s and before %s."),
                percent_label((double)idle->inferred_between_ns, (double)idle->inferred_ns).text,
                from.text, to.text);
    }
}

/* A loader's own line says only that it waits, so there the workers' time counts. */
static void describe_callees(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    const struct worker_activity *workers = &evidence->device->worker_activity;
    bool is_workers = evidence->cause == CAUSE_DATA_LOADING && workers->stacks.count;
    struct callees callees = callees_of(is_workers ? &workers->stacks : &idle->stacks, 0);
    int64_t whole = is_workers ? workers->ns : idle->ns;
    struct label list = {""};
    for (size_t i = 0;
         i < CALLEES_MAX && (double)callees.items[i].ns > CALLEE_SHARE * (double)whole; i++) {
        struct label part = format_label(
            tr("%s in %s"), percent_label((double)callees.items[i].ns, (double)whole).text,
            callee_label(&callees.items[i]).text);
        list = i ? format_label(tr("%s, %s"), list.text, part.text) : part;
    }
    if (!list.text[0])
        return;
    finding->via = callees.items[0];
    SAY(finding, is_workers ? tr("The workers spend %s.") : tr("It spends %s."), list.text);
}

static void describe_sites(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    describe_places(evidence, finding, idle->sites);
    if (idle->entry.file)
        SAY(finding, tr("The loop gets there from %s."), subject_label(idle->entry).text);
    if (idle->sites[0].site.kind != FRAME_IS_TRACED_LINE || !idle->sites[0].site.file)
        describe_places(evidence, finding, idle->labels);
    describe_callees(evidence, finding);
    describe_inference(evidence, finding);
}

static void describe_any_cause(const struct evidence *evidence, struct finding *finding) {
    const struct cause_evidence *idle = evidence->idle;
    if (matters(evidence, idle->lock_ns))
        SAY(finding,
            tr("For %s of %s, a background thread holds the interpreter lock while the training "
               "thread waits for it."),
            per_step(evidence, idle->lock_ns).text, evidence->period);
    if (idle->drift.last_ns)
        SAY(finding,
            tr("It grows over the run: from %s of %s in the first quarter to %s in the last."),
            duration_label((double)idle->drift.first_ns).text, evidence->period,
            duration_label((double)idle->drift.last_ns).text);
}

/* A figure for each step would be an average that never happened. */
static void describe_pauses(const struct evidence *evidence, struct finding *finding) {
    struct amount pauses = evidence->idle->pauses;
    double share = (double)pauses.ns / (double)MAX(evidence->idle->ns, 1);
    if (pauses.count < 2 || (double)pauses.count * STEPS_PER_PAUSE_MIN > evidence->steps ||
        share < PAUSES_SHARE || share * PAUSES_SHARE > 1)
        return;
    SAY(finding, tr("It comes in %" PRIu64 " pauses of %s, which the averages spread out."),
        pauses.count, duration_label((double)pauses.ns / (double)pauses.count).text);
}

static void describe_cause(const struct evidence *evidence, struct finding *finding) {
    const struct diagnosis *general = general_diagnosis(evidence->cause);
    size_t earlier = finding->evidence.count;
    if (evidence->device->phase == PHASE_CHECKPOINT)
        describe_passes(evidence, finding);
    else
        describe_pauses(evidence, finding);
    describe_sites(evidence, finding);
    diagnosis_describe(general, evidence, finding);
    if (evidence->idle->diagnosis != general)
        diagnosis_describe(evidence->idle->diagnosis, evidence, finding);
    describe_any_cause(evidence, finding);
    if (finding->evidence.count == earlier)
        SAY(finding, tr("It takes %s of %s."), per_step(evidence, evidence->idle->ns).text,
            evidence->period);
}

/* Of events that were dropped, only the time and the lines are known. */
static void describe_whole_run(const struct evidence *whole, struct finding *finding) {
    SAY(finding, tr("Over the whole run it takes %s of %s."), per_step(whole, whole->idle->ns).text,
        whole->period);
    if (!whole->idle->is_in_recent)
        describe_places(whole, finding, whole->idle->sites);
    describe_any_cause(whole, finding);
    if (whole->idle->is_in_recent)
        SAY(finding, tr("The rest is from the last %s, whose events are kept."),
            duration_label((double)whole->device->recent->whole.window_ns).text);
}

static void describe_idle_time(const struct evidence *whole, struct finding *finding) {
    struct evidence kept =
        evidence_of_idle(report_detail_on(whole->device, whole->cause), whole->cause);
    kept.factor = whole->factor;
    const struct cause_evidence *idle = whole->idle;
    finding->label = cause_label(whole->device, whole->cause);
    finding->site = idle->sites[0].site;
    finding->within = idle->labels[0].site;
    finding->is_inferred = idle->inferred_ns > idle->ns / 2;
    if (whole->cause == CAUSE_DATA_LOADING)
        finding->worker_site = kept.device->worker_activity.hottest[0].site;
    if (whole->device->recent)
        describe_whole_run(whole, finding);
    if (kept.idle->diagnosis)
        describe_cause(&kept, finding);
    else
        diagnosis_set_fixed_words(general_diagnosis(whole->cause), whole, finding);
    describe_prediction(&kept, finding);
}

static void describe_merged(const struct evidence *evidence, const struct bottleneck *bottleneck,
                            struct finding *finding) {
    struct label list = {""};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (bottleneck->merged_causes & CAUSE_BIT(cause))
            list = list.text[0]
                       ? format_label(tr("%s, %s"), list.text, cause_label(evidence->device, cause))
                       : format_label("%s", cause_label(evidence->device, cause));
    if (list.text[0])
        SAY(finding, tr("The gain also counts what comes with it: %s."), list.text);
    if (bottleneck->rarer_speedup > bottleneck->predicted_speedup)
        SAY(finding, tr("Evaluating less often instead could give up to %s."),
            factor_label(bottleneck->rarer_speedup).text);
    if (bottleneck->part && finding->device->recent)
        SAY(finding, tr("These figures are from the last %s, whose events are kept."),
            duration_label((double)finding->device->recent->whole.window_ns).text);
    if (bottleneck->has_twin)
        SAY(finding, tr("Evaluation has the same fault, and the gain counts both."));
}

static void name_phase(struct finding *finding) {
    if (finding->phase != PHASE_EVALUATION && finding->phase != PHASE_OTHER)
        return;
    if (islower((unsigned char)finding->headline[1]))
        finding->headline[0] = (char)tolower((unsigned char)finding->headline[0]);
    SET_HEADLINE(finding,
                 finding->phase == PHASE_EVALUATION ? tr("In evaluation, %s")
                                                    : tr("In the loop between updates, %s"),
                 finding->headline);
}

static bool explains_verdict(const struct report *report, const struct bottleneck *bottleneck) {
    const struct bottleneck *chosen = &report->explanation;
    return bottleneck->device == chosen->device && bottleneck->cause == chosen->cause &&
           bottleneck->part == chosen->part && report->verdict == VERDICT_STARVED &&
           (bottleneck->of_phase ||
            bottleneck->idle_ns >=
                report_period(&report->devices.items[bottleneck->device])->causes[CAUSE_UNKNOWN]);
}

struct finding idle_finding(const struct report *report, const struct bottleneck *bottleneck) {
    const struct device_report *device = &report->devices.items[bottleneck->device];
    struct evidence whole = evidence_of_idle(device, bottleneck->cause);
    struct evidence evidence =
        evidence_of_idle(bottleneck_source(report, bottleneck), bottleneck->cause);
    evidence.factor = bottleneck->factor;
    /* A rank that waits for others is not the one to fix. */
    bool is_own = bottleneck->waiting_ns ? device->exchange.lateness != NOT_LATE
                                         : bottleneck->cause != CAUSE_PEER_WAIT;
    struct finding finding = {.explains_verdict = explains_verdict(report, bottleneck),
                              .phase = evidence.device->phase,
                              .rank = is_own ? device->rank : -1,
                              .device = device,
                              .idle_ns = bottleneck->idle_ns,
                              .waiting_ns = bottleneck->waiting_ns,
                              .predicted_speedup = bottleneck->predicted_speedup};
    if (bottleneck->waiting_ns)
        describe_lateness(&whole, &finding);
    if (bottleneck->of_phase) {
        finding.label = tr(bottleneck->of_phase->label);
        diagnosis_describe(bottleneck->of_phase, &evidence, &finding);
        describe_merged(&evidence, bottleneck, &finding);
        describe_prediction(&evidence, &finding);
        return finding;
    }
    if (!bottleneck_is_only_lateness(bottleneck)) {
        describe_idle_time(&evidence, &finding);
        describe_merged(&evidence, bottleneck, &finding);
        if (!finding.is_on_phase)
            name_phase(&finding);
        return finding;
    }
    diagnosis_describe(first_diagnosis(SCOPE_RANKS, &evidence), &evidence, &finding);
    finding.label = tr("ranks that come late");
    describe_ranks_prediction(&evidence, &finding);
    return finding;
}
