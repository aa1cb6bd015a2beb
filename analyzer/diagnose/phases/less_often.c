#include "diagnose/phases/less_often.h"

#include "diagnose/list.h"
#include "diagnose/settings.h"
#include "explain/code/python_source.h"
#include "frameworks/packages.h"
#include "util/source_text.h"

#include <ctype.h>
#include <inttypes.h>

/* There is no call to make a phase rarer once it takes no more than this of the run. */
#define LEFT_SHARE 0.03

struct interval_knobs {
    enum knob steps;
    enum knob epochs;
    enum knob by_steps;
    enum knob last_only;
    uint64_t last_passes; /* that that leaves: the last epoch's, and the best model's test */
};

static const struct interval_knobs KNOBS[LOOP_PHASES] = {
    [PHASE_EVALUATION] = {KNOB_EVALUATION_STEPS, KNOB_EVALUATION_EPOCHS, KNOB_EVALUATION_BY_STEPS,
                          KNOB_EVALUATE_LAST, 2},
    [PHASE_CHECKPOINT] = {KNOB_SAVE_STEPS, KNOB_SAVE_EPOCHS, KNOB_SAVE_BY_STEPS, KNOB_SAVE_LAST,
                          1}};

struct guard {
    struct label interval; /* a name or a number; empty for none */
    struct site site;
};

/* The innermost `if step % interval` on the way to a phase, in the user's own files. */
static struct guard find_guard(const struct device_report *part) {
    const struct catalog *catalog = part->catalog;
    struct guard guard = {0};
    for (uint32_t stack = part->recurrence.call.stack; stack && !guard.interval.text[0];
         stack = catalog->stacks.items[stack].caller) {
        guard.site = site_of_frame(catalog, catalog->stacks.items[stack].frame);
        AUTO_FREE char *source = guard.site.file && !package_path(guard.site.file)
                                     ? source_contents(guard.site.file, catalog->began_at)
                                     : NULL;
        if (source)
            guard.interval = python_interval_at(source, guard.site.line);
    }
    return guard;
}

static uint64_t passes_of(const struct device_report *part) {
    return part->recurrence.passes + part->recurrence.last_passes;
}

static bool saves_follow(const struct device_report *evaluation,
                         const struct device_report *saves) {
    if (!saves || passes_of(saves) > passes_of(evaluation) + 1)
        return false;
    struct guard own = find_guard(evaluation);
    return saves->recurrence.within == PHASE_EVALUATION ||
           (own.interval.text[0] && !isdigit((unsigned char)own.interval.text[0]) &&
            !strcmp(own.interval.text, find_guard(saves).interval.text));
}

/* A pause that came once, as in a first pass, stays whatever the interval. */
static double pass_ns(const struct device_report *part) {
    double ns = report_window_ns(part);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        ns -= part->evidence[cause].diagnosis == &ONE_OFF ? (double)part->evidence[cause].ns : 0;
    return ns / (double)MAX(part->recurrence.passes, 1);
}

struct less_often less_often_of(const struct device_report *device, enum phase_kind phase) {
    static const unsigned FACTORS[] = {2, 3, 4, 5, 10};
    const struct device_report *part = device->parts[phase];
    const struct device_report *saves = device->parts[PHASE_CHECKPOINT];
    struct less_often change = {.takes_saves =
                                    phase == PHASE_EVALUATION && saves_follow(part, saves)};
    uint64_t passes = passes_of(part);
    double all = pass_ns(part) * (double)passes +
                 (change.takes_saves ? pass_ns(saves) * (double)passes_of(saves) : 0);
    if (knob_words(part->drivers, KNOBS[phase].last_only)) {
        uint64_t left = MIN(KNOBS[phase].last_passes, passes);
        return (struct less_often){left < passes ? (unsigned)MIN(passes / left + 1, UINT16_MAX) : 0,
                                   pass_ns(part) * (double)(passes - left), false};
    }
    for (size_t i = 0; i < COUNT_OF(FACTORS) && FACTORS[i] <= passes && part->recurrence.passes;
         i++) {
        uint64_t left =
            passes / FACTORS[i] + (passes % FACTORS[i] && drivers_end_with_passes(part->drivers));
        change.factor = FACTORS[i];
        change.saved_ns = all * (double)(passes - left) / (double)passes;
        if (all - change.saved_ns <=
            LEFT_SHARE * ((double)part->recurrence.run_ns - change.saved_ns))
            break;
    }
    return change;
}

static struct label advise_guard(const struct evidence *evidence, struct finding *finding,
                                 struct guard guard, unsigned factor) {
    if (!isdigit((unsigned char)guard.interval.text[0]))
        return format_label(
            tr("set %s"), advise_name_factor(evidence, finding, guard.interval.text, factor).text);
    return format_label(tr("in the condition above %s, change %% %s to %% %llu"),
                        site_label(guard.site).text, guard.interval.text,
                        strtoull(guard.interval.text, NULL, 10) * factor);
}

/* Reinforcement learning counts the environment's steps, which were not measured. Lightning's
 * interval, the one that has another in epochs beside it, counts micro-batches. */
static struct label advise_steps(const struct evidence *evidence, struct finding *finding,
                                 struct interval_knobs knobs, unsigned factor) {
    const struct device_report *part = evidence->device;
    bool has_choice = setting_name(evidence, knobs.by_steps);
    bool is_unsure = has_choice && !setting_in_source(evidence, knobs.by_steps).text[0];
    bool by_epochs = has_choice && !is_unsure && !setting_is_as_advised(evidence, knobs.by_steps);
    struct label present = setting_is_named(evidence, knobs.steps)
                               ? setting_in_source(evidence, knobs.steps)
                               : (struct label){""};
    double batches = part->phase == PHASE_EVALUATION && setting_name(evidence, knobs.epochs)
                         ? MAX(part->micro_batches, 1)
                         : 1;
    uint64_t measured = (uint64_t)((double)part->recurrence.interval * batches + 0.5);
    struct label words =
        (present.text[0] && !strchr(present.text, '.')) || !measured ||
                setting_name(evidence, KNOB_ENVIRONMENTS)
            ? advise_factor(evidence, finding, knobs.steps, factor)
        : present.text[0] || by_epochs || is_unsure
            ? advise_setting(evidence, finding, knobs.steps, present.text,
                             format_label("%" PRIu64, measured * factor).text)
            : advise_number(evidence, finding, knobs.steps, measured, measured * factor);
    if (by_epochs)
        return format_label(tr("set %s and %s"), words.text,
                            advise_setting(evidence, finding, knobs.by_steps, NULL, NULL).text);
    const struct knob_words *choice = knob_words(part->drivers, knobs.by_steps);
    return is_unsure
               ? format_label(tr("set %s, with %s=%s"), words.text, choice->name, choice->advised)
               : format_label(tr("set %s"), words.text);
}

struct label advise_less_often(const struct evidence *evidence, struct finding *finding) {
    const struct device_report *part = evidence->device;
    struct interval_knobs knobs = KNOBS[part->phase];
    unsigned factor = evidence->factor;
    if (setting_name(evidence, knobs.last_only))
        return format_label(tr("set %s, which leaves only the last epoch's"),
                            advise_setting(evidence, finding, knobs.last_only, NULL, NULL).text);
    struct guard guard = find_guard(part);
    if (guard.interval.text[0])
        return advise_guard(evidence, finding, guard, factor);
    if (setting_name(evidence, knobs.epochs) && !setting_is_named(evidence, knobs.steps))
        return format_label(tr("set %s"),
                            advise_factor(evidence, finding, knobs.epochs, factor).text);
    if (setting_name(evidence, knobs.steps))
        return advise_steps(evidence, finding, knobs, factor);
    return format_label(part->phase == PHASE_CHECKPOINT
                            ? tr("make only one save in %u, or if it keeps the best model, hold "
                                 "that in memory and write it at the end")
                            : tr("make only one pass in %u, by a condition around the whole of it"),
                        factor);
}
