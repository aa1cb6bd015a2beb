#include "describe/ranks.h"

#include "diagnose/cause_labels.h"
#include "text/language.h"

#include <inttypes.h>

#define LATE_ROWS_MAX 3U
#define RANGES_NAMED_MAX 8U
#define EPISODES_MAX 5U
/* Less idle time than this is not worth a cause. */
#define EXPLAINED_SHARE 0.01

static struct label share_label(const struct device_report *device, double ns) {
    return percent_label(ns, report_window_ns(device));
}

char *ranks_headline(const struct report *report) {
    const struct bottleneck *first = report->bottlenecks.count ? report->bottlenecks.items : NULL;
    const struct device_report *device = first ? &report->devices.items[first->device] : NULL;
    if (!device || !device->exchange.lateness)
        return NULL;
    return format_text(report->ranks.missing.count
                           ? tr("Of the ranks on record, rank %d is the last, by %s in %s.")
                           : tr("Rank %d is late: other ranks wait %s for it in %s."),
                       device->rank, step_label(device, device->exchange.late_ns).text,
                       period_name(device));
}

static char *describe_missing(const struct ranks *ranks) {
    struct label list = {""};
    int64_t count = 0;
    VEC_EACH (range, &ranks->missing) {
        count += range->last - range->first + 1;
        if (range < ranks->missing.items + RANGES_NAMED_MAX)
            label_add_range(&list, ", ", range->first, range->last);
    }
    if (ranks->missing.count > RANGES_NAMED_MAX)
        list = format_label(tr("%s and more"), list.text);
    return format_text(tr_plural("Rank %s of %d is missing: no GPU work of its own is on record "
                                 "here. If it was the late one, this report cannot show that.",
                                 "Ranks %s of %d are missing: no GPU work of theirs is on record "
                                 "here. If one of them was late, this report cannot show that.",
                                 count == 1),
                       list.text, ranks->world_size);
}

sentences ranks_notes(const struct report *report) {
    const struct ranks *ranks = &report->ranks;
    sentences notes = {0};
    if (ranks->missing.count)
        VEC_PUSH(&notes, describe_missing(ranks));
    if (ranks->are_inferred)
        ADD_SENTENCE(&notes, tr("No launcher numbered the ranks, so they are numbered in the order "
                                "of their GPUs. Set RANK in each to change that."));
    if (ranks->lack_numbers)
        ADD_SENTENCE(&notes, tr("Several processes run collectives but have no rank, so they are "
                                "not compared. Set RANK in each."));
    if (ranks->is_unmatched)
        ADD_SENTENCE(&notes, ranks->compared
                                 ? tr("The ranks' collectives could not be matched, so only their "
                                      "totals are compared. That shows a rank that is always late, "
                                      "but not ranks that take turns.")
                                 : tr("The ranks' collectives could not be matched, and their "
                                      "steps differ, so the ranks are not compared."));
    if (ranks->matched && ranks->is_sampled)
        ADD_SENTENCE(&notes,
                     tr("Each rank's last %u collectives were matched, and earlier ones compared "
                        "by their totals."),
                     COLLECTIVES_KEPT);
    if (report->summaries)
        ADD_SENTENCE(
            &notes, tr("Only summaries were read of %zu of the %s; --whole reads their events."),
            report->summaries, quantity_label((double)report->inputs, NOUN_RECORDING).text);
    return notes;
}

static void add_row(const struct device_report *device, sentences *lines) {
    const struct period_summary *period = report_period(device);
    const struct exchange *exchange = &device->exchange;
    double idle = (double)period->idle_ns - exchange->host_waiting_ns;
    int64_t causes[CAUSE_COUNT];
    memcpy(causes, period->causes, sizeof causes);
    causes[CAUSE_PEER_WAIT] -= (int64_t)exchange->host_waiting_ns;
    struct label share = share_label(device, idle);
    struct label state = idle >= EXPLAINED_SHARE * report_window_ns(device)
                             ? format_label(tr("idle %s, chiefly %s"), share.text,
                                            cause_label(device, largest_cause(causes)))
                             : format_label(tr("idle %s"), share.text);
    if (exchange->is_split || exchange->host_waiting_ns > 0)
        state = format_label(tr("waits %s, %s"),
                             share_label(device, exchange_waiting_ns(exchange)).text, state.text);
    ADD_SENTENCE(lines, device->has_steps ? tr("%s: %s") : tr("%s: %s (no steps)"),
                 device_label(device).text, state.text);
}

struct spread {
    double least;
    double most;
};

static void widen(struct spread *spread, double value) {
    *spread = (struct spread){MIN(spread->least, value), MAX(spread->most, value)};
}

static struct label spread_label(struct spread spread) {
    struct label least = percent_label(spread.least, 1);
    struct label most = percent_label(spread.most, 1);
    return strcmp(least.text, most.text) == 0 ? least
                                              : format_label(tr("%s to %s"), least.text, most.text);
}

static void add_many(const struct report *report, sentences *lines) {
    AUTO_FREE VEC(size_t) shown = {0};
    VEC_EXTEND(&shown, report->devices.count);
    size_t rows = 0;
    VEC_EACH (finding, &report->bottlenecks) {
        if (rows == LATE_ROWS_MAX || shown.items[finding->device]++)
            continue;
        add_row(&report->devices.items[finding->device], lines);
        rows++;
    }
    struct spread idle = {1, 0};
    struct spread waiting = {1, 0};
    VEC_EACH (device, &report->devices) {
        if (shown.items[device - report->devices.items])
            continue;
        widen(&idle, ((double)report_period(device)->idle_ns - device->exchange.host_waiting_ns) /
                         report_window_ns(device));
        widen(&waiting, exchange_waiting_ns(&device->exchange) / report_window_ns(device));
    }
    struct label state = report->ranks.compared
                             ? format_label(tr("wait %s, idle %s"), spread_label(waiting).text,
                                            spread_label(idle).text)
                             : format_label(tr("idle %s"), spread_label(idle).text);
    ADD_SENTENCE(lines, rows ? tr("the other %zu: %s") : tr("all %zu: %s"),
                 report->devices.count - rows, state.text);
}

static bool have_same_late(const struct listed_collective *a, const struct listed_collective *b) {
    return a->late_count == b->late_count && memcmp(a->late, b->late, sizeof a->late) == 0;
}

/* Only a short trace has few enough collectives to go through. */
static void add_episodes(const struct ranks *ranks, sentences *lines) {
    const struct listed_collective *listed = ranks->listed.items;
    size_t episodes = 1;
    for (size_t i = 1; i < ranks->listed.count; i++)
        episodes += !have_same_late(&listed[i - 1], &listed[i]);
    if (ranks->matched > ranks->listed.count || episodes < 2 || episodes > EPISODES_MAX)
        return;
    for (size_t first = 0, next = 1; next <= ranks->listed.count; next++) {
        if (next < ranks->listed.count && have_same_late(&listed[first], &listed[next]))
            continue;
        struct label numbers = {""};
        label_add_range(&numbers, "", (int32_t)first + 1, (int32_t)next);
        if (listed[first].late_count)
            ADD_SENTENCE(lines,
                         tr_plural("Last into collective %s of %zu: %s",
                                   "Last into collectives %s of %zu: %s", next - first == 1),
                         numbers.text, ranks->listed.count,
                         ranks_label(listed[first].late, listed[first].late_count).text);
        first = next;
    }
}

void ranks_describe(const struct report *report, sentences *lines) {
    if (report->devices.count > RANK_LINES_MAX)
        add_many(report, lines);
    else
        VEC_EACH (device, &report->devices)
            add_row(device, lines);
    add_episodes(&report->ranks, lines);
}
