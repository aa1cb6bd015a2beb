#include "diagnose/predict.h"

#include "explain/ledger/tally.h"
#include "explain/measure/loader.h"
#include "explain/replay/scenario.h"
#include "util/text.h"

#include <math.h>

/* The unchanged replay must come this close to the measured time. */
#define REPLAY_ERROR_MAX 0.03
/* Dropping a sync is offered instead if it would buy this part of what the fix itself does. */
#define OTHER_FIX_SHARE 0.5
#define WHOLE_SHARE 0.999

struct predictor {
    struct device_report *device;
    struct host_time host_time;
    dependency_graphs graphs;
    int64_t from;
    int64_t to;
    struct replayed unchanged;
    double window;
    double steps;
    double scale; /* from the graphs to the whole period */
};

static void classify_host_time(struct host_time *host_time, const struct analysis *analysis,
                               const struct submissions *submissions, double crowding) {
    host_time->accounts = &analysis->accounts;
    totals_from_charges(&host_time->amounts, &submissions->charges);
    classify_totals(&analysis->line_roles, &analysis->accounts, &host_time->amounts,
                    &host_time->shares);
    classify_crowding(&analysis->accounts, &host_time->shares, crowding);
}

static struct replayed replay(const struct predictor *predictor, const struct scenario *scenario) {
    return replay_run(&predictor->graphs, scenario, predictor->from, predictor->to);
}

static bool has_excerpts(const struct predictor *predictor) {
    return predictor->unchanged.measured_ns < WHOLE_SHARE * predictor->window ||
           predictor->device->unseen_ns;
}

/* The length of a step in a scenario that removes `idle` of the ledger's time. Excerpts may hold
 * less than their share of a rare pause, or more, and the ledger makes up the difference. */
static double step_in(const struct predictor *predictor, const struct replayed *changed,
                      double idle) {
    const struct replayed *unchanged = &predictor->unchanged;
    const struct period_summary *period = report_period(predictor->device);
    double saved = (1 - changed->replayed_ns / unchanged->replayed_ns) * unchanged->measured_ns *
                   predictor->scale;
    if (predictor->device->unseen_ns) {
        /* Each window's last step lacks its gap, so only the share of idle time saved carries over.
         */
        saved = (double)period->idle_ns *
                (unchanged->measured_ns -
                 changed->replayed_ns * unchanged->measured_ns / unchanged->replayed_ns) /
                MAX(unchanged->measured_ns - unchanged->busy_ns, 1);
    } else if (has_excerpts(predictor)) {
        double excess = unchanged->measured_ns * predictor->scale - predictor->window;
        double missed = idle - changed->removed_ns * predictor->scale;
        saved += excess < 0 ? MAX(MIN(missed, -excess), 0) : -MAX(MIN(saved - idle, excess), 0);
    }
    return MAX(predictor->window - MAX(saved, 0), MAX((double)period->busy_ns, 1)) /
           predictor->steps;
}

static double speedup_of(const struct predictor *predictor, double step) {
    return predictor->device->replay.is_sound && step > 0
               ? MAX(predictor->window / predictor->steps / step, 1)
               : 0;
}

/* Work that a slow loop hid can surface: the workers may not keep up with a faster one. */
static double fed(const struct predictor *predictor, double step) {
    return MAX(step, loader_floor(predictor->device));
}

static void check_replay(struct predictor *predictor) {
    struct replay_summary *summary = &predictor->device->replay;
    const struct replayed *unchanged = &predictor->unchanged;
    if (unchanged->measured_ns <= 0 || unchanged->replayed_ns <= 0 || unchanged->busy_ns <= 0)
        return;
    double busy = (double)report_period(predictor->device)->busy_ns;
    predictor->scale = has_excerpts(predictor) ? busy / unchanged->busy_ns
                                               : predictor->window / unchanged->measured_ns;
    summary->error = unchanged->replayed_ns / unchanged->measured_ns - 1;
    summary->lacks_work = predictor->device->doubt == DOUBT_MISSING_WORK ||
                          MAX(unchanged->unlaunched_ns / unchanged->measured_ns,
                              (double)report_period(predictor->device)->hole_ns /
                                  predictor->window) > REPLAY_ERROR_MAX;
    summary->is_sound = fabs(summary->error) <= REPLAY_ERROR_MAX && !summary->lacks_work &&
                        !predictor->device->is_estimated;
}

static void replay_whole_window(const struct predictor *predictor) {
    struct replay_summary *summary = &predictor->device->replay;
    struct replayed whole = replay_run(&predictor->graphs, &(struct scenario){0}, 0, END_OF_TIME);
    struct replayed halved =
        replay_run(&predictor->graphs, &(struct scenario){.device_saving = 0.5}, 0, END_OF_TIME);
    summary->measured_ns = (int64_t)whole.measured_ns;
    summary->unchanged_ns = (int64_t)whole.replayed_ns;
    summary->device_halved_ns = (int64_t)halved.replayed_ns;
}

static uint32_t longest_sync(const struct host_time *host_time) {
    struct tally places = {0};
    VEC_EACH (share, &host_time->shares)
        if (share->cause == CAUSE_SYNC)
            tally_add(&places, share_place(share), share->amount.ns);
    return (uint32_t)tally_largest(&places).key;
}

/* The host's time for each cause, whether or not the GPU waited for it. */
static void measure_host_time(const struct predictor *predictor, const struct catalog *catalog) {
    double *by_account = allocate((predictor->host_time.amounts.count + 1) * sizeof *by_account);
    VEC_EACH (graph, &predictor->graphs)
        VEC_EACH (piece, &graph->pieces)
            if (piece->end > predictor->from && piece->end <= predictor->to)
                by_account[piece->account] +=
                    (double)(piece->end - piece->start) * predictor->scale;
    struct tally places[CAUSE_COUNT] = {0};
    VEC_EACH (share, &predictor->host_time.shares) {
        double ns = by_account[share->account] * (double)share->amount.ns /
                    (double)MAX(predictor->host_time.amounts.items[share->account].ns, 1);
        /* The scale has no bound, since excerpts may hold almost none of the busy time. */
        int64_t *total = &predictor->device->evidence[share->cause].host_ns;
        int64_t added = MIN((int64_t)MIN(ns, (double)END_OF_TIME), END_OF_TIME - *total);
        *total += added;
        tally_add(&places[share->cause], share_place(share), added);
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        predictor->device->evidence[cause].host_site =
            site_of_frame(catalog, (uint32_t)tally_largest(&places[cause]).key);
    free(by_account);
}

/* A branch that is taken many times a step can be taken once. No other need can be got round. */
static struct replayed settle_syncs(const struct predictor *predictor, struct scenario *scenario,
                                    struct replayed changed) {
    struct cause_evidence *evidence = &predictor->device->evidence[CAUSE_SYNC];
    double deciding = (double)changed.syncs_deciding * predictor->scale / predictor->steps;
    if (changed.syncs_dropped >= changed.syncs_deciding + changed.syncs_needed)
        return changed;
    if (changed.syncs_needed > changed.syncs_deciding || deciding < 1.5 ||
        !predictor->device->has_steps) {
        evidence->remedy = changed.syncs_needed > changed.syncs_deciding ? REMEDY_FIXED_SHAPES
                                                                         : REMEDY_DECIDE_ON_DEVICE;
        return changed;
    }
    evidence->remedy = REMEDY_MERGE_CHECKS;
    scenario->decisions_merged = (uint32_t)lround(deciding);
    return replay(predictor, scenario);
}

static bool has_prediction(enum cause cause, const struct cause_evidence *evidence) {
    return cause != CAUSE_PEER_WAIT && evidence->remedy != REMEDY_FIXED_SHAPES &&
           evidence->remedy != REMEDY_DECIDE_ON_DEVICE &&
           evidence->remedy != REMEDY_ASYNCHRONOUS_LAUNCHES &&
           evidence->remedy != REMEDY_LARGER_BATCH && evidence->remedy != REMEDY_RAISE_QUOTA;
}

static enum remedy choose_remedy(const struct device_report *device, enum cause cause,
                                 double window_after) {
    const struct period_summary *period = report_period(device);
    const struct cause_evidence *evidence = &device->evidence[cause];
    if (cause == CAUSE_TRANSFER && !evidence->purpose)
        return (double)MAX(period->uploads.all.ns, period->downloads.all.ns) < window_after ||
                       device->is_estimated
                   ? REMEDY_OVERLAP_COPIES
                   : REMEDY_KEEP_ON_DEVICE;
    if (cause == CAUSE_HOST_WAIT && loader_is_throttled(device) &&
        (evidence->sleeping_ns + evidence->lock_ns) * 2 < evidence->ns)
        return REMEDY_RAISE_QUOTA;
    if (cause == CAUSE_LAUNCH && contains(device->environment, "CUDA_LAUNCH_BLOCKING=1"))
        return REMEDY_ASYNCHRONOUS_LAUNCHES;
    if (cause == CAUSE_LAUNCH && period->graphs > period->kernels.count)
        return REMEDY_LARGER_BATCH;
    return evidence->remedy;
}

/* A sync that empties the queue is what exposes the host's work after it. */
static void offer_other_fix(const struct predictor *predictor, const struct catalog *catalog,
                            enum cause cause) {
    struct cause_evidence *evidence = &predictor->device->evidence[cause];
    bool host_could_overlap =
        cause == CAUSE_LOGGING || cause == CAUSE_HOST_COMPUTE || cause == CAUSE_HOST_WAIT ||
        cause == CAUSE_GC ||
        (cause == CAUSE_DATA_LOADING && evidence->loading == LOADING_IN_TRAINING_THREAD);
    uint32_t place = longest_sync(&predictor->host_time);
    if (!host_could_overlap || !place || evidence->predicted_speedup <= 1)
        return;
    struct scenario scenario = {0};
    scenario_drop_syncs(&scenario, &predictor->host_time, place);
    struct replayed changed = replay(predictor, &scenario);
    VEC_FREE(&scenario.changes);
    double speedup = speedup_of(predictor, fed(predictor, step_in(predictor, &changed, 0)));
    if (1 - 1 / speedup <
        MAX(OTHER_FIX_SHARE * (1 - 1 / evidence->predicted_speedup), FINDING_SHARE))
        return;
    evidence->exposing_sync = site_of_frame(catalog, place);
    evidence->speedup_without_sync = speedup;
}

/* Also adds the fix to `all`, and returns the idle time that it is for. */
static double predict_cause(const struct predictor *predictor, struct loading_case *loading,
                            enum cause cause, struct scenario *all) {
    struct device_report *device = predictor->device;
    struct cause_evidence *evidence = &device->evidence[cause];
    struct scenario scenario = {0};
    scenario_remove(&scenario, &predictor->host_time, cause, evidence);
    struct replayed changed = replay(predictor, &scenario);
    if (cause == CAUSE_SYNC)
        changed = settle_syncs(predictor, &scenario, changed);
    VEC_FREE(&scenario.changes);
    double step = predictor->device->replay.is_sound
                      ? step_in(predictor, &changed, (double)evidence->avoidable_ns)
                      : 0;
    if (cause == CAUSE_DATA_LOADING) {
        loading->unloaded_ns = step;
        step = loader_diagnose(device, loading);
    } else {
        evidence->remedy = choose_remedy(device, cause,
                                         step > 0 ? step * predictor->steps
                                                  : predictor->window - (double)evidence->ns);
        step = has_prediction(cause, evidence) ? fed(predictor, step) : 0;
    }
    evidence->predicted_speedup = speedup_of(predictor, step);
    bool buys_little = evidence->predicted_speedup > 0
                           ? evidence->predicted_speedup < 1 + FINDING_SHARE
                           : evidence->remedy == REMEDY_STEADIER_SUPPLY;
    evidence->is_negligible =
        buys_little && (double)report_period(device)->idle_ns < STARVED_SHARE * predictor->window;
    if (evidence->is_negligible)
        evidence->predicted_speedup = 0;
    if (!(evidence->predicted_speedup > 0))
        return 0;
    scenario_remove(all, &predictor->host_time, cause, evidence);
    all->decisions_merged = MAX(all->decisions_merged, scenario.decisions_merged);
    return (double)evidence->avoidable_ns;
}

/* A fix to loading leaves a part of the wait, which the loop's other savings do not shorten. */
static double step_after_all(const struct predictor *predictor, const struct loading_case *loading,
                             double step) {
    const struct device_report *device = predictor->device;
    const struct cause_evidence *evidence = &device->evidence[CAUSE_DATA_LOADING];
    if (!(evidence->predicted_speedup > 0))
        return fed(predictor, step);
    bool is_serial = evidence->remedy == REMEDY_PERSISTENT_WORKERS ||
                     (!device->workers && evidence->remedy != REMEDY_USE_WORKERS);
    if (is_serial)
        return fed(predictor,
                   step + loader_step_after(device, loading->unloaded_ns) - loading->unloaded_ns);
    return loader_step_after(device, step);
}

static void predict_findings(const struct predictor *predictor, const struct catalog *catalog,
                             struct loading_case *loading) {
    struct device_report *device = predictor->device;
    struct scenario all = {0};
    double idle = 0;
    double best = 0;
    for (enum cause cause = CAUSE_UNKNOWN + 1; cause < CAUSE_COUNT; cause++) {
        if (!report_is_bottleneck(device, cause))
            continue;
        idle += predict_cause(predictor, loading, cause, &all);
        offer_other_fix(predictor, catalog, cause);
        best = MAX(best, device->evidence[cause].predicted_speedup);
    }
    if (best > 0) {
        struct replayed changed = replay(predictor, &all);
        device->all_fixes_speedup =
            MAX(best, speedup_of(predictor, step_after_all(predictor, loading,
                                                           step_in(predictor, &changed, idle))));
    }
    VEC_FREE(&all.changes);
}

void predict_device(struct device_report *device, const struct analysis *analysis,
                    const struct ledger *ledger, int64_t from, int64_t to) {
    struct predictor predictor = {.device = device,
                                  .graphs = dependencies_build(&ledger->submissions),
                                  .from = from,
                                  .to = to,
                                  .window = (double)MAX(report_period(device)->window_ns, 1),
                                  .steps = report_steps(device)};
    struct loading_case loading = {.groups = &analysis->groups,
                                   .trainer =
                                       thread_group_of(&analysis->groups, ledger->last_launcher),
                                   .from = from,
                                   .to = MIN(to, ledger->booked_until)};
    /* The scheduler's counts go on where the device is unseen. */
    loading.steps =
        predictor.steps *
        (device->unseen_ns ? MAX((double)(loading.to - from) / predictor.window, 1) : 1);
    classify_host_time(&predictor.host_time, analysis, &ledger->submissions, device->crowding);
    predictor.unchanged = replay(&predictor, &(struct scenario){0});
    check_replay(&predictor);
    replay_whole_window(&predictor);
    measure_host_time(&predictor, &analysis->catalog);
    loading.host_ns = (double)device->evidence[CAUSE_DATA_LOADING].host_ns / predictor.steps;
    loader_measure(device, &loading);
    predict_findings(&predictor, &analysis->catalog, &loading);
    dependencies_free(&predictor.graphs);
    VEC_FREE(&predictor.host_time.amounts);
    VEC_FREE(&predictor.host_time.shares);
}
