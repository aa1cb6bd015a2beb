#include "explain/replay/dependencies.h"

#include "explain/ledger/ledger.h"

/* Work that starts this much later than it could have may have waited for another stream's. */
#define LATE (10 * MICROSECOND)
#define HAND_OVER_MAX (100 * MICROSECOND)
#define CANDIDATES_MAX 16U
/* The device's clock and the host's agree to about this. */
#define CLOCK_SLACK (2 * MICROSECOND)
/* A launch call that takes longer than this, with so much work queued, has found the queue full. */
#define LAUNCH_CALL_MAX (100 * MICROSECOND)
#define DEEP_QUEUE 256U
/* For a stage in which no work ever queued. Real traces have 0.6 to 1.6 us. */
#define USUAL_FOLLOW_DELAY MICROSECOND

static uint32_t number_of(struct map *numbers, uint32_t id) {
    if (!map_get(numbers, id + 1ULL))
        map_put(numbers, id + 1ULL, (uint32_t)numbers->count + 1);
    return map_get(numbers, id + 1ULL) - 1;
}

static void link_streams(struct stage *stage) {
    struct map lanes = {0};
    struct map hosts = {0};
    uint32_t *last = allocate((stage->orders.count + 1) * sizeof *last); /* by lane, plus one */
    VEC_EACH (order, &stage->orders) {
        uint32_t lane = number_of(&lanes, order->stream);
        uint32_t previous = last[lane] ? last[lane] - 1 : NO_ORDER;
        uint32_t index =
            (uint32_t)VEC_PUSH(&stage->cues, (struct cue){lane, number_of(&hosts, order->process),
                                                          previous, NO_ORDER, NO_ORDER, 0});
        if (previous != NO_ORDER)
            stage->cues.items[previous].next = index;
        last[lane] = index + 1;
    }
    stage->lanes = (uint32_t)lanes.count;
    stage->hosts = (uint32_t)hosts.count;
    map_free(&lanes);
    map_free(&hosts);
    free(last);
}

static int64_t end_of(const struct stage *stage, uint32_t index) {
    return index == NO_ORDER ? 0 : stage->orders.items[index].end;
}

struct finish {
    int64_t time;
    uint32_t order;
};

static int compare_finishes(const void *left, const void *right) {
    const struct finish *a = left;
    const struct finish *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* Waits between streams are not recorded. One shows when late work starts just as another ends. */
static void infer_waits(struct stage *stage) {
    VEC(struct finish) finishes = {0};
    for (uint32_t i = 0; i < stage->orders.count; i++)
        VEC_PUSH(&finishes, (struct finish){stage->orders.items[i].end, i});
    VEC_SORT(&finishes, compare_finishes);
    for (uint32_t i = 0; i < finishes.count; i++) {
        const struct order *order = &stage->orders.items[i];
        struct cue *cue = &stage->cues.items[i];
        int64_t ready = MAX(order->issued, end_of(stage, cue->previous));
        if (order->start - ready < LATE)
            continue;
        size_t after = VEC_SEARCH(finish, &finishes, finish->time > order->start + CLOCK_SLACK);
        for (size_t back = 1; back <= MIN(after, CANDIDATES_MAX) && cue->awaited == NO_ORDER;
             back++) {
            struct finish finish = finishes.items[after - back];
            if (finish.order < i && finish.time > MAX(ready, order->start - HAND_OVER_MAX))
                cue->awaited = finish.order;
        }
    }
    VEC_FREE(&finishes);
}

static enum delay launch_kind(const struct stage *stage, size_t index) {
    return stage->orders.items[index].account ? DELAY_COPY_LAUNCH : DELAY_LAUNCH;
}

static enum delay follow_kind(const struct stage *stage, size_t index, size_t followed) {
    bool alike = followed == stage->cues.items[index].previous &&
                 !stage->orders.items[index].account && !stage->orders.items[followed].account;
    return alike ? DELAY_NEXT_KERNEL : DELAY_HAND_OVER;
}

int64_t stage_launch_delay(const struct stage *stage, size_t index) {
    return stage->delays[launch_kind(stage, index)];
}

int64_t stage_follow_delay(const struct stage *stage, size_t index, size_t followed) {
    return stage->delays[follow_kind(stage, index, followed)];
}

/* Longer delays have some cause that is not on record. They are left out, so that the unchanged
 * replay misses by them. */
static void measure_delays(struct stage *stage) {
    struct amount sums[DELAY_COUNT] = {{0}};
    for (size_t i = 0; i < stage->orders.count; i++) {
        const struct order *order = &stage->orders.items[i];
        struct cue *cue = &stage->cues.items[i];
        uint32_t followed = cue->awaited != NO_ORDER ? cue->awaited : cue->previous;
        int64_t ready = MAX(order->issued, end_of(stage, followed));
        int64_t delay = order->start - ready;
        if (order->returned)
            cue->staging = MAX(delay, 0);
        else if (ready && delay <= LATENCY_MAX && delay >= -LATENCY_MAX)
            amount_add(&sums[ready == order->issued ? launch_kind(stage, i)
                                                    : follow_kind(stage, i, followed)],
                       (struct amount){delay, 1, 0});
    }
    for (enum delay kind = 0; kind < DELAY_COUNT; kind++)
        stage->delays[kind] =
            sums[kind].count ? sums[kind].ns / (int64_t)sums[kind].count : USUAL_FOLLOW_DELAY;
}

uint32_t *stage_heads(const struct stage *stage) {
    uint32_t *heads = allocate((stage->lanes + 1) * sizeof *heads);
    for (uint32_t i = 0; i < stage->cues.count; i++)
        if (stage->cues.items[i].previous == NO_ORDER)
            heads[stage->cues.items[i].lane] = i;
    return heads;
}

int64_t stage_pass_ended(const struct stage *stage, uint32_t *heads, size_t count, int64_t time,
                         const int64_t *ends) {
    int64_t latest = 0;
    for (uint32_t *head = heads; head < heads + stage->lanes; head++)
        for (; *head < count && stage->orders.items[*head].end <= time + CLOCK_SLACK;
             *head = stage->cues.items[*head].next)
            latest = MAX(latest, ends[*head]);
    return latest;
}

static int64_t usual_launch_call(const struct stage *stage) {
    struct amount sum = {0};
    VEC_EACH (piece, &stage->pieces)
        if ((piece->flags & PIECE_LAUNCHES) && piece->end - piece->start < LAUNCH_CALL_MAX / 4)
            amount_add(&sum, (struct amount){piece->end - piece->start, 1, 0});
    return sum.count ? sum.ns / (int64_t)sum.count : LAUNCH_CALL_MAX / 4;
}

static void remove_waiting(struct stage *stage) {
    uint32_t *heads = stage_heads(stage);
    VEC(int64_t) ends = {0};
    int64_t launch_call = usual_launch_call(stage);
    size_t oldest = 0;
    size_t deepest = 0;
    bool filled = false;
    for (size_t i = 0, next = 0; i < stage->orders.count; i++) {
        const struct order *order = &stage->orders.items[i];
        while (oldest < i && stage->orders.items[oldest].end <= order->issued)
            oldest++;
        deepest = MAX(deepest, i - oldest + 1);
        for (; next < order->pieces_end; next++) {
            struct piece *piece = &stage->pieces.items[next];
            int64_t last_end = i ? ends.items[i - 1] : 0;
            if ((piece->flags & PIECE_MAY_WAIT) && last_end > piece->start &&
                last_end <= piece->end)
                piece->flags |= PIECE_WAITS;
            if (piece->flags & PIECE_WAITS) {
                int64_t ended = stage_pass_ended(stage, heads, i, piece->end, ends.items);
                piece->start = MIN(MAX(piece->start, ended), piece->end);
            } else if ((piece->flags & PIECE_LAUNCHES) && i - oldest >= DEEP_QUEUE) {
                filled |= piece->end - piece->start >= LAUNCH_CALL_MAX;
                piece->start = MAX(piece->start, piece->end - launch_call);
            }
        }
        VEC_PUSH(&ends, order->end);
    }
    stage->queue_depth = filled ? deepest : MAX(deepest, QUEUE_DEPTH);
    VEC_FREE(&ends);
    free(heads);
}

static void append(struct stage *stage, const struct excerpt *excerpt) {
    uint32_t earlier_pieces = (uint32_t)stage->pieces.count;
    VEC_EACH (piece, &excerpt->pieces)
        VEC_PUSH(&stage->pieces, *piece);
    VEC_EACH (order, &excerpt->orders) {
        VEC_PUSH(&stage->orders, *order);
        VEC_LAST(&stage->orders)->pieces_end += earlier_pieces;
    }
}

stage_list stages_build(const struct script *script) {
    stage_list stages = {0};
    VEC_EACH (excerpt, &script->excerpts) {
        if (excerpt == script->excerpts.items || excerpt->follows_break ||
            excerpt->part != excerpt[-1].part + 1)
            VEC_PUSH(&stages, (struct stage){0});
        append(VEC_LAST(&stages), excerpt);
    }
    VEC_EACH (stage, &stages) {
        link_streams(stage);
        if (stage->lanes > 1)
            infer_waits(stage);
        measure_delays(stage);
        remove_waiting(stage);
    }
    return stages;
}

void stages_free(stage_list *stages) {
    VEC_EACH (stage, stages) {
        VEC_FREE(&stage->orders);
        VEC_FREE(&stage->cues);
        VEC_FREE(&stage->pieces);
    }
    VEC_FREE(stages);
}
