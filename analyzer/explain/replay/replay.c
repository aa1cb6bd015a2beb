#include "explain/replay/replay.h"

struct run {
    const struct stage *stage;
    const struct scenario *scenario;
    struct replayed *result;
    int64_t *ends;   /* by order */
    int64_t *clocks; /* by host; 0 until its first order */
    uint32_t *heads;
    int64_t passed; /* the latest end that a dropped wait has passed over */
    int64_t latest_end;
    bool saw_launch;
};

static struct change change_of(const struct scenario *scenario, uint32_t account) {
    return account < scenario->changes.count ? scenario->changes.items[account]
                                             : (struct change){0};
}

static bool drops_wait(struct run *run, const struct piece *piece, enum dropping dropping) {
    struct replayed *result = run->result;
    if (dropping == DROP_UNLESS_NEEDED && (piece->flags & PIECE_NEEDED)) {
        result->syncs_needed++;
        return false;
    }
    if (dropping == DROP_UNLESS_NEEDED && (piece->flags & PIECE_DECIDES))
        return ++result->syncs_deciding % MAX(run->scenario->decisions_merged, 1) != 0;
    result->syncs_dropped += dropping != DROP_NOTHING;
    return dropping != DROP_NOTHING;
}

static void play_piece(struct run *run, const struct piece *piece, size_t order, int64_t *clock) {
    struct change change = change_of(run->scenario, piece->account);
    int64_t own = piece->end - piece->start;
    int64_t removed = (int64_t)((double)own * change.removed);
    if (piece->flags & PIECE_WAITS) {
        int64_t ended = stage_pass_ended(run->stage, run->heads, order, piece->end, run->ends);
        run->passed = MAX(run->passed, ended);
        bool dropped = drops_wait(run, piece, change.dropping);
        *clock = dropped ? *clock : MAX(*clock, run->passed);
        removed = dropped ? own : 0;
    }
    run->result->removed_ns += (double)removed;
    *clock += own - removed;
}

static int64_t ready_after(const struct run *run, size_t index, uint32_t followed, bool delayed) {
    if (followed == NO_ORDER)
        return 0;
    return run->ends[followed] + (delayed ? stage_follow_delay(run->stage, index, followed) : 0);
}

/* Returns when the order starts. */
static int64_t play_order(struct run *run, size_t index, int64_t *clock) {
    const struct stage *stage = run->stage;
    const struct order *order = &stage->orders.items[index];
    const struct cue *cue = &stage->cues.items[index];
    bool dropped = order->account && change_of(run->scenario, order->account - 1).dropping;
    bool delayed = !dropped && !order->returned;
    int64_t start = MAX(ready_after(run, index, cue->previous, delayed),
                        ready_after(run, index, cue->awaited, delayed));
    if (order->issued && index >= stage->queue_depth)
        *clock = MAX(*clock, run->ends[index - stage->queue_depth]);
    if (order->issued && *clock)
        start = MAX(start, *clock + (delayed ? stage_launch_delay(stage, index) : 0));
    else if (!start)
        start = order->start;
    /* Made-up durations must not add up to an overflow. */
    start = MIN(start, END_OF_TIME);
    if (!dropped && order->returned) {
        start += cue->staging;
        *clock = start + (order->returned - order->start);
    }
    double kept = dropped ? 0 : order->account ? 1 : 1 - run->scenario->device_saving;
    run->ends[index] = start + (int64_t)((double)(order->end - order->start) * kept);
    run->latest_end = MAX(run->latest_end, run->ends[index]);
    if (!order->issued && run->saw_launch)
        run->result->unlaunched_ns += (double)(order->end - order->start);
    run->saw_launch |= order->issued != 0;
    return start;
}

/* The order that starts at a time, else the first that starts after it. */
static size_t find_order(const struct stage *stage, int64_t time) {
    size_t later = stage->orders.count;
    for (size_t i = 0; i < stage->orders.count; i++) {
        if (stage->orders.items[i].start == time)
            return i;
        if (stage->orders.items[i].start > time)
            later = MIN(later, i);
    }
    return later;
}

struct interval {
    int64_t start;
    int64_t end;
};

static int compare_intervals(const void *left, const void *right) {
    return COMPARE(((const struct interval *)left)->start, ((const struct interval *)right)->start);
}

static int64_t busy_time(const struct stage *stage, size_t first, size_t last, int64_t from) {
    VEC(struct interval) intervals = {0};
    for (const struct order *order = stage->orders.items + first;
         order < stage->orders.items + last; order++)
        if (!order->account)
            VEC_PUSH(&intervals, (struct interval){order->start, order->end});
    VEC_SORT(&intervals, compare_intervals);
    int64_t busy = 0;
    VEC_EACH (interval, &intervals) {
        busy += MAX(interval->end - MAX(interval->start, from), 0);
        from = MAX(from, interval->end);
    }
    VEC_FREE(&intervals);
    return busy;
}

/* What came before the period keeps its measured times. */
static void play_stage(struct run *run, size_t first, size_t last) {
    const struct stage *stage = run->stage;
    const struct order *orders = stage->orders.items;
    for (size_t i = 0; i < first; i++) {
        run->ends[i] = orders[i].end;
        run->latest_end = MAX(run->latest_end, orders[i].end);
    }
    int64_t begins = MAX(run->latest_end, orders[first].start);
    int64_t measured = run->latest_end;
    int64_t replayed = 0;
    for (size_t i = first; i <= last && i < stage->orders.count; i++) {
        int64_t *clock = &run->clocks[stage->cues.items[i].host];
        for (size_t piece = i ? orders[i - 1].pieces_end : 0;
             *clock && piece < orders[i].pieces_end; piece++)
            play_piece(run, &stage->pieces.items[piece], i, clock);
        if (!*clock && !orders[i].is_aside)
            *clock = orders[i].issued;
        int64_t ended = run->latest_end;
        int64_t start = play_order(run, i, clock);
        replayed = i == last ? MAX(ended, start) : run->latest_end;
        measured = MAX(measured, i == last ? orders[i].start : orders[i].end);
    }
    /* Streams that merely never overlapped must not be taken to run side by side for free. */
    double busy = (double)busy_time(stage, first, last, begins);
    run->result->measured_ns += (double)(measured - begins);
    run->result->replayed_ns +=
        MAX((double)(replayed - begins), busy * (1 - run->scenario->device_saving));
    run->result->busy_ns += busy;
}

struct replayed replay_run(const stage_list *stages, const struct scenario *scenario, int64_t from,
                           int64_t to) {
    struct replayed result = {0};
    VEC_EACH (stage, stages) {
        size_t first = from > stage->orders.items[0].start ? find_order(stage, from) : 0;
        size_t last = find_order(stage, to);
        if (first >= last)
            continue;
        struct run run = {.stage = stage,
                          .scenario = scenario,
                          .result = &result,
                          .ends = allocate(stage->orders.count * sizeof *run.ends),
                          .clocks = allocate(stage->hosts * sizeof *run.clocks),
                          .heads = stage_heads(stage)};
        play_stage(&run, first, last);
        free(run.ends);
        free(run.clocks);
        free(run.heads);
    }
    return result;
}
