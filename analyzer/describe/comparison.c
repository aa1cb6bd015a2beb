#include "describe/comparison.h"

#include "text/language.h"

#include <math.h>

struct label ratio_label(double ratio) {
    return format_label("%.*fx", fabs(ratio - 1) < 0.1 || ratio < 0.1 ? 3 : 2, ratio);
}

const char *diff_step_word(const struct pair *pair) {
    if (pair->is_of_whole_runs)
        return tr("run");
    return step_word(pair->devices[pair->devices[BEFORE]->basis == BASIS_REPEAT ? BEFORE : AFTER]);
}

static const char *sides_name(bool before, bool after, const char *both) {
    return before && after ? both : before ? tr("BEFORE") : tr("AFTER");
}

struct label diff_obstacle(const struct pair *pair) {
    static const char *const FORMATS[] = {
        [OBSTACLE_NONE] = "",
        [OBSTACLE_NO_WORK] = TR_LATER("no GPU work is on record for %s"),
        [OBSTACLE_NO_PAIR] = TR_LATER("the runs have no rank and GPU in common"),
        [OBSTACLE_NO_STEPS] = TR_LATER("no repeating steps were found in %s"),
        [OBSTACLE_MISSING_WORK] =
            TR_LATER("too many device records are missing to count the steps of %s"),
        [OBSTACLE_UNLIKE_REPEATS] = TR_LATER(
            "the repeats in %s could be layers, and the two runs do very different work in one")};
    return format_label(
        tr(FORMATS[pair->obstacle]),
        sides_name(pair->is_obstructed[BEFORE], pair->is_obstructed[AFTER], tr("either run")));
}

static void add_on_sides(sentences *list, bool before, bool after, const char *format) {
    if (before || after)
        ADD_SENTENCE(list, format, sides_name(before, after, tr("Each run")));
}

static void add_on_size(sentences *list, const struct pair *pair) {
    if (pair->batch_factor > 0)
        ADD_SENTENCE(
            list,
            tr("The work in a %s changed, so compare by sample. If the batch is %.3g times "
               "as large, as its GPU threads suggest, a sample is %s as fast."),
            diff_step_word(pair), pair->batch_factor,
            ratio_label(pair->speedup * pair->batch_factor).text);
    else
        ADD_SENTENCE(list,
                     tr("The work in a %s changed, so compare by sample. A sample is faster if the "
                        "batch is over %.3g times as large."),
                     diff_step_word(pair), 1 / pair->speedup);
}

static void add_on_steps(sentences *list, const struct pair *pair) {
    const struct device_report *before = pair->devices[BEFORE];
    const struct device_report *after = pair->devices[AFTER];
    if (pair->is_of_whole_runs)
        ADD_SENTENCE(list,
                     tr("The runs have no steps that are alike, so this compares each from its "
                        "first GPU work to its last. It holds only if both did the same task."));
    if (pair->is_resized)
        add_on_size(list, pair);
    else if (!pair->is_of_whole_runs && pair_work_differs(pair))
        ADD_SENTENCE(list,
                     tr("The work in a %s differs, so it may not be the same thing in both runs. "
                        "If the batch size changed, compare samples per second instead."),
                     diff_step_word(pair));
    add_on_sides(list,
                 pair->loads[BEFORE].core_wait + pair->loads[BEFORE].card_wait >= MENTION_SHARE,
                 pair->loads[AFTER].core_wait + pair->loads[AFTER].card_wait >= MENTION_SHARE,
                 tr("%s may have been slowed by other programs, and the interval allows for that. "
                    "Repeat on a quiet machine."));
    if (!before->trace != !after->trace)
        ADD_SENTENCE(list, tr("A trace against a recording is not like for like: each profiler "
                              "slows the job, and tells causes apart, in its own way."));
    add_on_sides(list, pair->is_inconclusive[BEFORE], pair->is_inconclusive[AFTER],
                 tr("%s is inconclusive about its idle time, so causes are not compared; 'gpuwhy "
                    "report' says why."));
    add_on_sides(
        list, !pair->is_of_whole_runs && before->basis == BASIS_REPEAT,
        !pair->is_of_whole_runs && after->basis == BASIS_REPEAT,
        tr("%s has only a repeating pattern of work, which could be a layer rather than a step."));
}

static void add_on_gpus(sentences *list, const struct comparison *comparison) {
    size_t uncompared = 0;
    bool faster = false;
    bool slower = false;
    VEC_EACH (pair, &comparison->pairs) {
        uncompared += pair->obstacle != OBSTACLE_NONE;
        faster |= pair->pace == PACE_FASTER;
        slower |= pair->pace == PACE_SLOWER;
    }
    if (faster && slower)
        ADD_SENTENCE(list, tr("The GPUs disagree: some are faster, and some slower."));
    if (comparison->reports[BEFORE]->devices.count != comparison->reports[AFTER]->devices.count)
        ADD_SENTENCE(
            list,
            tr("The number of GPUs differs, so a step may cover a different number of samples."));
    add_on_sides(list, comparison->unpaired[BEFORE], comparison->unpaired[AFTER],
                 tr("%s has GPUs with no counterpart, which are left out."));
    if (uncompared)
        ADD_SENTENCE(list, tr("Step times cannot be compared on %zu of the %zu GPUs."), uncompared,
                     comparison->pairs.count);
}

sentences diff_caveats(const struct comparison *comparison) {
    const struct report *before = comparison->reports[BEFORE];
    const struct report *after = comparison->reports[AFTER];
    sentences list = {0};
    if (!comparison->lead.obstacle) {
        add_on_steps(&list, &comparison->lead);
        add_on_gpus(&list, comparison);
    }
    add_on_sides(&list, before->incomplete, after->incomplete,
                 tr("%s is cut short, killed or still growing, so only a part of it counts."));
    add_on_sides(&list, before->lost_events, after->lost_events,
                 tr("%s lost events, which can hide steps and causes."));
    add_on_sides(&list, before->estimated, after->estimated,
                 tr("%s has estimated device times, so its causes are rough."));
    add_on_sides(&list, before->simulated, after->simulated, tr("%s is from a simulated GPU."));
    return list;
}

const char *diff_closing(const struct pair *lead) {
    return pair_has_few_steps(lead)
               ? tr("With so few steps, the interval rests on how much steps usually vary. Record "
                    "more to narrow it.")
               : tr("The interval allows for how equal runs usually differ, but not for cold "
                    "caches or another machine. Repeat both to confirm a small change.");
}
