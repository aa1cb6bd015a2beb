/* A batch so small that several times as much would launch the same kernels in the same time. */
#include "diagnose/launch/small_batch.h"

#include "diagnose/launch/remedy.h"
#include "diagnose/settings.h"
#include "explain/loading/loader.h"

#include <inttypes.h>

/* A factor is nearly free while a step grows by no more than this. */
#define STEP_GROWTH_MAX 1.25
/* Smaller gaps do not call for a change to what a job computes. */
#define GAPS_SHARE_MIN 0.2
#define FACTOR_MAX 8U
#define TRAINING_FACTOR_MAX 4U
/* All of the peak is taken to grow with the batch, though the weights do not. */
#define MEMORY_SHARE_MAX 0.9
/* With more read-backs than this in a step, there may be some for each sample. */
#define READ_BACKS_MAX 16

static bool trains(const struct launches *launches) {
    return launches->eager[PART_BACKWARD] > 0 || launches->eager[PART_OPTIMIZER] > 0;
}

static bool grows_with_batch(const struct share *share) {
    return share->cause == CAUSE_DATA_LOADING || share->cause == CAUSE_HOST_COMPUTE ||
           (share->cause == CAUSE_HOST_WAIT && !share->lacks_core);
}

double batch_speedup(const struct predictor *predictor, unsigned factor) {
    const struct device_report *device = predictor->device;
    const struct host_time *host_time = &predictor->host_time;
    if (!device->replay.is_sound)
        return 0;
    struct scenario scenario = {.host_time = host_time,
                                .batch_factor = factor,
                                .chip = chip_of(device->catalog, device->number)};
    VEC_EACH (share, &host_time->shares)
        if (grows_with_batch(share) && !share_part(host_time, share).part)
            scenario_remove_share(&scenario, share, 1.0 - factor, DROP_NOTHING);
    /* A weight's gradient sums over the batch, in as many blocks as before. */
    static const enum growth GROWTH[PART_COUNT] = {[PART_BACKWARD] = GROWS_AT_ONCE,
                                                   [PART_OPTIMIZER] = NEVER_GROWS,
                                                   [PART_ZERO_GRAD] = NEVER_GROWS};
    for (uint32_t stack = 0; stack < host_time->parts.count; stack++)
        scenario_work_at(&scenario, stack)->growth = GROWTH[host_time->parts.items[stack].part];
    struct replayed changed = predictor_replay(predictor, &scenario);
    scenario_free(&scenario);
    double growth = MAX(changed.replayed_ns / predictor->unchanged.replayed_ns,
                        factor * loader_floor(device) / report_step_ns(device));
    return factor / MAX(growth, 1);
}

void batch_choose(const struct predictor *predictor) {
    struct launches *launches = &predictor->device->launches;
    unsigned most = trains(launches) ? TRAINING_FACTOR_MAX : FACTOR_MAX;
    for (unsigned factor = 2; factor <= most && factor * launches->memory_share <= MEMORY_SHARE_MAX;
         factor *= 2) {
        double speedup = batch_speedup(predictor, factor);
        if (speedup * STEP_GROWTH_MAX < factor)
            break;
        launches->batch_factor = factor;
        launches->speedups[REMEDY_BATCH] = speedup;
    }
}

/* Launches outside the model may be made for each sample. A collective's length is mostly that of
 * waiting, which says nothing of how it would grow. */
static bool is_open(const struct evidence *evidence) {
    const struct device_report *device = evidence->device;
    const struct launches *launches = &device->launches;
    bool may_loop_over_samples = launches->read_backs > READ_BACKS_MAX ||
                                 (launches_show_model(launches) &&
                                  launches->eager[PART_OTHER] * 2 > launches_eager(launches));
    /* In reinforcement learning, the batch is only that of an update. */
    bool only_acts = !trains(launches) && setting_name(evidence, KNOB_ENVIRONMENTS);
    return launches->runs_layers && !only_acts && (launches->generates || !may_loop_over_samples) &&
           (double)evidence->idle->ns >= GAPS_SHARE_MIN * report_window_ns(device) &&
           !report_has_collectives(device) && device->phase == PHASE_TRAINING;
}

static bool has_knob(const struct evidence *evidence) {
    return (evidence->device->drivers || evidence->device->launches.uses_loader) &&
           setting_name(evidence, KNOB_BATCH);
}

/* The user's own name for it, or NULL. */
static const char *name_of_batch(const struct evidence *evidence, uint64_t *present) {
    static const char *const NAMES[] = {"batch_size", "BATCH_SIZE", "BATCH", "batch", "bs"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        char *end;
        struct label value = name_in_source(evidence, NAMES[i]);
        *present = strtoull(value.text, &end, 10);
        if (*present && *present <= UINT32_MAX && !*end)
            return NAMES[i];
    }
    return NULL;
}

static struct label advise(const struct evidence *evidence, struct finding *finding) {
    const struct launches *launches = &evidence->device->launches;
    unsigned factor = launches->batch_factor;
    if (has_knob(evidence))
        return format_label(tr("set %s"),
                            advise_factor(evidence, finding, KNOB_BATCH, factor).text);
    uint64_t present;
    const char *name = name_of_batch(evidence, &present);
    if (name)
        return format_label(tr("set %s"),
                            advise_name(evidence, finding, name,
                                        format_label("%" PRIu64, present).text,
                                        format_label("%" PRIu64, present * factor).text)
                                .text);
    return format_label(launches->generates
                            ? tr("pass %u times as many prompts to each generate() call")
                            : tr("make the batch %u times as large"),
                        factor);
}

const struct remedy ENLARGE_BATCH = {
    .is_open = is_open, .advise = advise, .proviso = TR_LATER(" for each sample")};

/* A larger batch also spreads the cost of logging or saving, which has a fix that is safer. */
static bool hides_larger_fault(const struct evidence *evidence) {
    const int64_t *causes = report_period(evidence->device)->causes;
    enum cause largest = largest_cause(causes);
    return causes[largest] > causes[CAUSE_LAUNCH] && largest != CAUSE_SYNC &&
           largest != CAUSE_HOST_WAIT;
}

/* A recording that shows no batch's size may be of a job without one, so there a graph comes first.
 * A trace never shows it, and so the most that is free must do for a sign. */
static bool applies(const struct evidence *evidence) {
    const struct launches *launches = &evidence->device->launches;
    uint64_t present;
    if (!remedy_buys_enough(evidence, REMEDY_BATCH) || hides_larger_fault(evidence))
        return false;
    if (!remedy_buys_enough(evidence, REMEDY_GRAPH))
        return true;
    return evidence->device->trace ? launches->batch_factor >= TRAINING_FACTOR_MAX
                                   : has_knob(evidence) || name_of_batch(evidence, &present);
}

/* Its gain is for each sample, and so is no part of a replay of all fixes to a step. */
static void change(const struct evidence *evidence, struct scenario *scenario) {
    (void)evidence, (void)scenario;
}

static double step_after(const struct evidence *evidence, double replayed_ns) {
    (void)replayed_ns;
    return remedy_step(evidence, REMEDY_BATCH);
}

static void describe(const struct evidence *evidence, struct finding *finding) {
    const struct launches *launches = &evidence->device->launches;
    unsigned factor = launches->batch_factor;
    double step = report_step_ns(evidence->device);
    SAY_FIRST(
        finding,
        tr("A batch %u times as large is nearly free, at %s against %s: it needs no more launches, "
           "and kernels that fill little of the chip do not grow with it."),
        factor, duration_label(step * factor / launches->speedups[REMEDY_BATCH]).text,
        duration_label(step).text);
    struct label memory = launches->memory_share > 0
                              ? format_label(tr("it takes up to %s of the GPU's memory"),
                                             percent_label(launches->memory_share * factor, 1).text)
                              : format_label(tr("it takes up to %u times the memory"), factor);
    SET_FIX(finding,
            trains(launches) ? tr("%s. Risk: this changes training, so retune the learning rate, "
                                  "or accumulate over fewer batches; and %s.")
            : launches->generates ? tr("%s. Risk: prompts must be padded on the left, and %s.")
                                  : tr("%s. Risk: each result comes later, and %s."),
            advise(evidence, finding).text, memory.text);
}

const struct diagnosis SMALL_BATCH = {
    .id = "small_batch",
    .causes = CAUSE_BIT(CAUSE_LAUNCH),
    .applies = applies,
    .change = change,
    .replaces_change = true,
    .step_after = step_after,
    .proviso = TR_LATER(", for the same number of samples"),
    .describe = describe,
};
