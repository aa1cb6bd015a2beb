#include "diagnose/launch/remedies.h"

#include "diagnose/launch/anomaly_mode.h"
#include "diagnose/launch/remedy.h"
#include "diagnose/launch/small_batch.h"
#include "diagnose/list.h"
#include "explain/loading/loader.h"
#include "explain/replay/launch_survey.h"

static const struct remedy *const REMEDIES[REMEDY_COUNT] = {[REMEDY_FUSE] = &FUSE_OPTIMIZER,
                                                            [REMEDY_SET_TO_NONE] = &DROP_GRADIENTS,
                                                            [REMEDY_BATCH] = &ENLARGE_BATCH,
                                                            [REMEDY_GRAPH] = &CAPTURE_GRAPH};

/* The replay also removes the dispatch that follows each sync, but that is another cause's. */
static double replay_remedy(const struct predictor *predictor, const struct evidence *evidence,
                            const struct remedy *remedy) {
    struct scenario scenario = {.host_time = &predictor->host_time};
    remedy->change(evidence, &scenario);
    struct replayed changed = predictor_replay(predictor, &scenario);
    scenario_free(&scenario);
    double least = (predictor->window - (double)evidence->idle->ns) / predictor->steps;
    double step = MAX(predictor_step(predictor, &changed, 0), loader_floor(predictor->device));
    return predictor->window / predictor->steps / MAX(step, MAX(least, 1));
}

void remedies_weigh(const struct predictor *predictor, const struct analysis *analysis) {
    struct device_report *device = predictor->device;
    struct launches *launches = &device->launches;
    launches_survey(predictor, analysis);
    anomaly_mode_claim_causes(device, &predictor->host_time.parts);
    struct evidence evidence = evidence_of_idle(device, CAUSE_LAUNCH);
    if (!device->replay.is_sound || !report_is_bottleneck(device, CAUSE_LAUNCH))
        return;
    for (enum remedy_kind kind = 0; kind < REMEDY_COUNT; kind++) {
        if (!REMEDIES[kind]->is_open(&evidence))
            continue;
        if (kind == REMEDY_BATCH)
            batch_choose(predictor);
        else
            launches->speedups[kind] = replay_remedy(predictor, &evidence, REMEDIES[kind]);
    }
}

/* REMEDY_COUNT where the fix is none of them. */
static enum remedy_kind remedy_of(const struct diagnosis *diagnosis) {
    return diagnosis == &UNFUSED_OPTIMIZER                                 ? REMEDY_FUSE
           : diagnosis == &ZEROED_GRADIENTS                                ? REMEDY_SET_TO_NONE
           : diagnosis == &SMALL_BATCH                                     ? REMEDY_BATCH
           : diagnosis == &BLOCKING_LAUNCHES || diagnosis == &ANOMALY_MODE ? REMEDY_COUNT
                                                                           : REMEDY_GRAPH;
}

void remedies_offer_others(const struct evidence *evidence, struct finding *finding) {
    enum remedy_kind own = remedy_of(evidence->idle->diagnosis);
    /* A debugging switch distorts all that the others were worked out from. */
    for (enum remedy_kind kind = 0; own != REMEDY_COUNT && kind < REMEDY_COUNT; kind++) {
        if (kind == own || !remedy_buys_enough(evidence, kind))
            continue;
        double speedup =
            report_run_speedup(evidence->device, evidence->device->launches.speedups[kind]);
        const struct remedy *remedy = REMEDIES[kind];
        struct finding unlisted = {0};
        AUTO_FREE char *offer =
            format_text(tr("%s (%s%s)"), remedy->advise(evidence, &unlisted).text,
                        factor_label(speedup).text, remedy->proviso ? tr(remedy->proviso) : "");
        VEC_FREE(&unlisted.settings);
        if (!finding->other.fix)
            finding->other.predicted_speedup = speedup;
        replace_text(&finding->other.fix,
                     finding->other.fix ? format_text(tr("%s; or %s"), finding->other.fix, offer)
                                        : format_text("%s", offer));
    }
    if (finding->other.fix)
        replace_text(&finding->other.fix, format_text(tr("%s."), finding->other.fix));
}
