#include "describe/ranks.h"

#include "diagnose/writing.h"

#include <inttypes.h>

#define LATE_ROWS_MAX 3U
#define RANGES_NAMED_MAX 8U
#define EPISODES_MAX 5U
/* Less idle time than this is not worth a cause. */
#define EXPLAINED_SHARE 0.01

static void extend(struct label *label, const char *separator, int32_t first, int32_t last) {
    size_t used = strlen(label->text);
    snprintf(label->text + used, sizeof label->text - used, first == last ? "%s%d" : "%s%d-%d",
             used ? separator : "", first, last);
}

/* "rank 7", "ranks 4 and 5", "12 ranks". */
static struct label ranks_label(const int32_t *ranks, size_t count) {
    struct label list = {""};
    if (count > LISTED_RANKS_MAX)
        return quantity_label((double)count, NOUN_RANK);
    for (size_t i = 0; i + 1 < count; i++)
        extend(&list, ", ", ranks[i], ranks[i]);
    return count == 1 ? format_label(tr("rank %d"), ranks[0])
                      : format_label(tr("ranks %s and %d"), list.text, ranks[count - 1]);
}

static struct label share_label(const struct device_report *device, double ns) {
    return percent_label(ns, report_window_ns(device));
}

static struct label step_label(const struct device_report *device, double ns) {
    return duration_label(ns / report_steps(device));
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

const char *ranks_reason(const struct device_report *device) {
    return device->exchange.lateness == LATE_BY_KERNELS
               ? tr("Its kernels take longer than the other ranks'.")
           : device->exchange.lateness == LATE_FROM_START
               ? tr("It starts the step after the others.")
           : device->exchange.lateness
               ? tr("No one cause sets it apart from the other ranks.")
               : tr("The ranks wait for each other, and take turns at being the last.");
}

const char *ranks_fix(const struct device_report *device) {
    if (device->exchange.lateness == LATE_BY_KERNELS)
        return tr(
            "even out the work: give each rank batches of the same cost, and share any work "
            "that only this rank does. If the work is equal, this card is slower or throttled. "
            "Risk: regrouping samples changes the order of training.");
    if (device->exchange.lateness == LATE_FROM_START)
        return tr(
            "record several steps, since what held it up came before this one. Risk: a larger "
            "trace.");
    if (device->exchange.lateness)
        return tr(
            "compare this rank with another in 'gpuwhy export', just before a collective, and "
            "remove what only this one does. Risk: none in looking.");
    if (device->exchange.is_in_pipeline)
        return tr("most of the waiting is in sends and receives. In a pipeline, use more "
                  "micro-batches or an interleaved schedule; in an all-to-all, even out what the "
                  "ranks do before it. Risk: small micro-batches fill the GPU less.");
    return tr(
        "make steps equally long on all ranks: batch samples of like cost together, and have "
        "pauses such as garbage collection fall in the same step everywhere. Risk: regrouping "
        "samples changes the order of training.");
}

sentences ranks_evidence(const struct report *report, const struct bottleneck *finding) {
    const struct device_report *device = &report->devices.items[finding->device];
    const struct exchange *exchange = &device->exchange;
    struct writing writing = writing_start(device, finding->cause);
    if (!exchange->lateness) {
        SAY(&writing,
            tr("No rank is the last often enough to be blamed. Rank %d waits longest, for %s of "
               "%s."),
            device->rank, step_label(device, exchange_waiting_ns(exchange)).text, writing.period);
        return writing.list;
    }
    if (exchange->times_last)
        SAY(&writing,
            tr("Rank %d is last into %" PRIu64
               " of %s, and the ranks that wait for it lose %s of %s."),
            device->rank, exchange->times_last,
            quantity_label((double)exchange->matched, NOUN_COLLECTIVE).text,
            step_label(device, exchange->late_ns).text, writing.period);
    else
        SAY(&writing,
            tr("Other ranks spend %s more of %s on exchanges than rank %d, so they wait for it."),
            step_label(device, exchange->late_ns).text, writing.period, device->rank);
    if (exchange->lateness == LATE_FROM_START)
        SAY(&writing, tr("Its first work on the GPU comes %s after that of most other ranks."),
            duration_label(exchange->own_ns - exchange->usual_ns).text);
    else if (exchange->alike_count)
        SAY(&writing,
            tr("It spends %s of %s on %s. That takes about as long on %s, and %s on the rest, so "
               "a fix must reach each of the slow ones."),
            step_label(device, exchange->own_ns).text, writing.period,
            exchange->lateness == LATE_BY_KERNELS ? tr("its kernels")
                                                  : advice_cause_label(device, finding->cause),
            ranks_label(exchange->alike, exchange->alike_count).text,
            step_label(device, exchange->usual_ns).text);
    else if (exchange->lateness == LATE_BY_KERNELS)
        SAY(&writing, tr("It spends %s of %s on kernels; the others spend %s."),
            step_label(device, exchange->own_ns).text, writing.period,
            step_label(device, exchange->usual_ns).text);
    else if (exchange->lateness != LATE_UNEXPLAINED)
        SAY(&writing, tr("It spends %s of %s on %s; the others spend %s."),
            step_label(device, exchange->own_ns).text, writing.period,
            advice_cause_label(device, finding->cause),
            step_label(device, exchange->usual_ns).text);
    return writing.list;
}

static char *describe_missing(const struct ranks *ranks) {
    struct label list = {""};
    int64_t count = 0;
    VEC_EACH (range, &ranks->missing) {
        count += range->last - range->first + 1;
        if (range < ranks->missing.items + RANGES_NAMED_MAX)
            extend(&list, ", ", range->first, range->last);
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
        VEC_PUSH(&notes,
                 format_text(tr("No launcher numbered the ranks, so they are numbered in "
                                "the order of their GPUs. Set RANK in each to change that.")));
    if (ranks->lack_numbers)
        VEC_PUSH(&notes,
                 format_text(tr("Several processes run collectives but have no rank, so they "
                                "are not compared. Set RANK in each.")));
    if (ranks->is_unmatched)
        VEC_PUSH(&notes,
                 format_text(ranks->compared
                                 ? tr("The ranks' collectives could not be matched, so only "
                                      "their totals are compared. That shows a rank that is "
                                      "always late, but not ranks that take turns.")
                                 : tr("The ranks' collectives could not be matched, and their "
                                      "steps differ, so the ranks are not compared.")));
    if (ranks->matched && ranks->is_sampled)
        VEC_PUSH(&notes, format_text(tr("Each rank's last %u collectives were matched, and earlier "
                                        "ones compared by their totals."),
                                     COLLECTIVES_KEPT));
    if (report->summaries)
        VEC_PUSH(&notes,
                 format_text(
                     tr("Only summaries were read of %zu of the %s; --whole reads their events."),
                     report->summaries,
                     quantity_label((double)report->inputs, NOUN_RECORDING).text));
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
                                            advice_cause_label(device, largest_cause(causes)))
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
    VEC(size_t) shown = {0};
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
    VEC_FREE(&shown);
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
        extend(&numbers, "", (int32_t)first + 1, (int32_t)next);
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

void ranks_write_device(json_writer json, const struct device_report *device) {
    const struct exchange *exchange = &device->exchange;
    const struct period_summary *period = report_period(device);
    json_open_object(json, "collectives");
    json_integer(json, "count", (int64_t)period->collectives);
    json_integer(json, "alone_ns", period->exchange_ns);
    json_integer_if(json, "waiting_ns", exchange->is_split, (int64_t)exchange->waiting_ns);
    json_integer_if(json, "communicating_ns", exchange->is_split,
                    period->exchange_ns - (int64_t)exchange->waiting_ns);
    json_integer(json, "host_waiting_ns", (int64_t)exchange->host_waiting_ns);
    json_integer(json, "matched", (int64_t)exchange->matched);
    json_integer(json, "times_last", (int64_t)exchange->times_last);
    json_bool(json, "late", exchange->lateness != NOT_LATE);
    json_close_object(json);
}

void ranks_write_json(json_writer json, const struct report *report) {
    const struct ranks *ranks = &report->ranks;
    json_open_object(json, "ranks");
    json_integer_if(json, "world_size", ranks->world_size, ranks->world_size);
    json_open_array(json, "missing");
    VEC_EACH (range, &ranks->missing) {
        json_open_object(json, NULL);
        json_integer(json, "first", range->first);
        json_integer(json, "last", range->last);
        json_close_object(json);
    }
    json_close_array(json);
    json_integer(json, "matched", (int64_t)ranks->matched);
    json_open_array(json, "collectives");
    VEC_EACH (listed, &ranks->listed) {
        json_open_object(json, NULL);
        json_string(json, "operation", operation_name(listed->operation));
        json_integer(json, "ranks", listed->ranks);
        json_integer(json, "waiting_ns", (int64_t)MIN(listed->waiting_ns, (double)END_OF_TIME));
        json_open_array(json, "late");
        for (size_t i = 0; i < MIN(listed->late_count, LISTED_RANKS_MAX); i++)
            json_integer(json, NULL, listed->late[i]);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}
