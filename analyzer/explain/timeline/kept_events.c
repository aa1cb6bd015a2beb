#include "explain/timeline/kept_events.h"

#define TAKE_EVENTS 8192U
#define SHARERS_MAX 4U
/* Nothing is dropped from a device with fewer takes than this. */
#define TAKES_MAX 64U
#define WORST_TAKES 6U
#define REACH 2U /* the takes kept on each side of one of those */
#define GROUP_TAKES 12U
#define GROUPS_MAX 2U
#define MARKS_MAX (1U << 19)
#define MARKS_SLACK (1U << 16)
/* After so many batches without work, a device no longer needs the host's events. */
#define PATIENCE_BATCHES 8U
#define SHORTEST_MARK_MAX SECOND

struct range {
    int64_t start;
    int64_t end;
};

static void free_take(struct take *take) {
    VEC_FREE(&take->work);
    VEC_FREE(&take->gaps);
    VEC_FREE(&take->charges);
}

static bool is_among_worst(const struct reel_device *device, const struct take *take) {
    size_t worse = 0;
    VEC_EACH (other, &device->takes)
        worse += other->longest_gap > take->longest_gap ||
                 (other->longest_gap == take->longest_gap && other < take);
    return worse < WORST_TAKES;
}

/* The first group is passed over, since it holds the start-up. */
static bool is_in_kept_group(const struct reel_device *device, uint64_t number) {
    uint64_t group = number / GROUP_TAKES;
    return group && group % MAX(device->stride, 1) == 0;
}

static void drop_takes(struct reel_device *device) {
    uint64_t last = VEC_LAST(&device->takes)->number;
    while (last / GROUP_TAKES / MAX(device->stride, 1) > GROUPS_MAX)
        device->stride = MAX(device->stride, 1) * 2;
    uint64_t worst[WORST_TAKES];
    size_t worst_count = 0;
    VEC_EACH (take, &device->takes)
        if (is_among_worst(device, take))
            worst[worst_count++] = take->number;
    VEC_EACH (take, &device->takes) {
        bool stays = take->number + REACH >= last || is_in_kept_group(device, take->number);
        for (size_t i = 0; i < worst_count; i++)
            stays |= take->number + REACH >= worst[i] && take->number <= worst[i] + REACH;
        if (!stays)
            free_take(take);
    }
    VEC_KEEP_IF(take, &device->takes, take->work.count);
}

static struct take *open_take(struct reel *reel, uint32_t number, int64_t time) {
    VEC_EXTEND(&reel->devices, (size_t)number + 1);
    struct reel_device *device = &reel->devices.items[number];
    const struct catalog *catalog = &reel->analysis->catalog;
    size_t sharers = MIN(catalog->devices.count - 1, SHARERS_MAX);
    if (device->takes.count && device->weight * sharers < TAKE_EVENTS)
        return VEC_LAST(&device->takes);
    uint64_t next = device->takes.count ? VEC_LAST(&device->takes)->number + 1 : 0;
    /* An imported trace is in memory anyway. */
    if (device->takes.count >= TAKES_MAX && !catalog_is_imported(catalog))
        drop_takes(device);
    device->weight = 0;
    VEC_PUSH(&device->takes, (struct take){.number = next, .start = time, .end = time});
    return VEC_LAST(&device->takes);
}

static int compare_ranges(const void *left, const void *right) {
    return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

/* Samples have no length, so they are thinned by their times. */
static bool is_large_enough(const struct reel *reel, const struct mark *mark) {
    if (mark->kind != MARK_SAMPLE)
        return mark->end - mark->start >= reel->shortest_mark;
    return reel->shortest_mark <= MILLISECOND ||
           mark->start / MILLISECOND % (reel->shortest_mark / MILLISECOND) == 0;
}

static void drop_marks(struct reel *reel) {
    VEC(struct range) needed = {0};
    VEC_EACH (device, &reel->devices) {
        bool is_active = reel->batches - device->last_batch <= PATIENCE_BATCHES;
        VEC_EACH (take, &device->takes) {
            bool is_open = is_active && take == VEC_LAST(&device->takes);
            VEC_PUSH(&needed, (struct range){take->start, is_open ? END_OF_TIME : take->end});
        }
    }
    VEC_SORT(&needed, compare_ranges);
    for (size_t i = 1; i < needed.count; i++)
        needed.items[i].end = MAX(needed.items[i].end, needed.items[i - 1].end);
    size_t at = 0;
    VEC_EACH (mark, &reel->marks) {
        if (at == needed.count || needed.items[at].end < mark->start ||
            (at && needed.items[at - 1].end >= mark->start))
            at = VEC_SEARCH(range, &needed, range->end >= mark->start);
        if (at == needed.count || needed.items[at].start > mark->end)
            mark->thread = 0;
    }
    VEC_FREE(&needed);
    VEC_KEEP_IF(mark, &reel->marks, mark->thread);
    while (reel->marks.count > MARKS_MAX && reel->shortest_mark < SHORTEST_MARK_MAX) {
        reel->shortest_mark = MAX(2 * reel->shortest_mark, MICROSECOND);
        VEC_KEEP_IF(mark, &reel->marks, is_large_enough(reel, mark));
    }
    if (reel->marks.count > MARKS_MAX)
        VEC_DROP_FIRST(&reel->marks, reel->marks.count - MARKS_MAX);
    reel->marks_after_pruning = reel->marks.count;
}

static void add_mark(struct reel *reel, struct mark mark) {
    if (is_large_enough(reel, &mark))
        VEC_PUSH(&reel->marks, mark);
}

static void gather_lane(struct reel *reel, uint32_t thread, int64_t until) {
    const struct lane *lane = &reel->analysis->timeline.lanes.items[thread];
    int64_t *gathered = &reel->gathered_until.items[thread];
    for (size_t i = VEC_SEARCH(call, &lane->calls, call->end > *gathered); i < lane->calls.count;
         i++) {
        const struct call *call = &lane->calls.items[i];
        add_mark(reel, (struct mark){call->start, call->end, thread, call->stack, call->name,
                                     call->target, call->kind});
        *gathered = call->end;
    }
    VEC_EACH (sample, &lane->samples)
        if (sample->time >= reel->settled_until && sample->time < until)
            add_mark(reel, (struct mark){sample->time, sample->time, thread, sample->stack,
                                         .kind = MARK_SAMPLE});
    for (size_t i = 1; i < lane->scopes.count; i++) {
        const struct scope *scope = &lane->scopes.items[i - 1];
        if (scope->stack)
            add_mark(reel, (struct mark){scope->time, scope[1].time, thread, scope->stack,
                                         .kind = MARK_SCOPE});
    }
}

/* Copies what the timeline has settled since the last time. */
static void gather(struct reel *reel) {
    const struct timeline *timeline = &reel->analysis->timeline;
    reel->batches++;
    if (reel->marks.count > reel->marks_after_pruning * 3 / 2 + MARKS_SLACK)
        drop_marks(reel);
    size_t before = reel->marks.count;
    VEC_EXTEND(&reel->gathered_until, timeline->lanes.count);
    for (uint32_t thread = 1; thread < timeline->lanes.count; thread++)
        gather_lane(reel, thread, timeline->settled_until);
    reel->settled_until = timeline->settled_until;
    size_t ready = 0;
    VEC_EACH (queue, &timeline->queues)
        ready += queue->ready;
    reel->work_weight = 2 + (reel->marks.count - before) / MAX(ready, 1);
}

static void keep_work(void *context, const struct work *work) {
    struct reel *reel = context;
    const struct analysis *analysis = reel->analysis;
    if (reel->settled_until != analysis->timeline.settled_until)
        gather(reel);
    uint32_t number = analysis->catalog.streams.items[work->stream].device;
    const struct ledger *ledger = &analysis->ledgers.items[number];
    if (!ledger->started || work->start < ledger->resumed_at)
        return;
    const struct marker *marker =
        ledger->steps.markers.count ? VEC_LAST(&ledger->steps.markers) : NULL;
    struct take *take = open_take(reel, number, work->start);
    struct reel_device *device = &reel->devices.items[number];
    VEC_PUSH(&take->work,
             (struct reel_work){work->start, work->end, work->submission.end,
                                marker && marker->time >= work->start ? marker->key : 0,
                                work->stream, work->name, work->submission.thread,
                                blame_submission_stack(&analysis->blame, &work->submission),
                                work->kind, work->flags, ledger->unseen_ns != device->unseen_ns});
    take->end = MAX(take->end, work->end);
    device->weight += reel->work_weight;
    device->unseen_ns = ledger->unseen_ns;
    device->last_batch = reel->batches;
}

static void keep_gap(void *context, const struct idle_stretch *stretch) {
    struct take *take = open_take(context, stretch->device, stretch->start);
    uint32_t first = (uint32_t)take->charges.count;
    for (size_t i = 0; i < stretch->charge_count; i++)
        if (stretch->charges[i].amount.ns)
            VEC_PUSH(&take->charges, (struct reel_charge){stretch->charges[i].amount.ns,
                                                          stretch->charges[i].account});
    VEC_PUSH(&take->gaps, (struct reel_gap){stretch->start, stretch->end, first,
                                            (uint32_t)take->charges.count - first});
    take->end = MAX(take->end, stretch->end);
    take->longest_gap = MAX(take->longest_gap, stretch->end - stretch->start);
}

static void keep_hand_over(void *context, const struct hand_over *hand_over) {
    add_mark(context, (struct mark){hand_over->start, hand_over->end, hand_over->waiter, 0,
                                    hand_over->waker, (uint32_t)hand_over->depth, MARK_HAND_OVER});
}

struct reel *reel_attach(struct analysis *analysis) {
    struct reel *reel = allocate(sizeof *reel);
    reel->analysis = analysis;
    reel->work_weight = 1;
    analysis->observer =
        (struct analysis_observer){.context = reel, .work = keep_work, .idle = keep_gap};
    analysis->blame.observe = keep_hand_over;
    analysis->blame.context = reel;
    return reel;
}

void reel_free(struct reel *reel) {
    if (!reel)
        return;
    VEC_EACH (device, &reel->devices) {
        VEC_EACH (take, &device->takes)
            free_take(take);
        VEC_FREE(&device->takes);
    }
    VEC_FREE(&reel->devices);
    VEC_FREE(&reel->marks);
    VEC_FREE(&reel->gathered_until);
    free(reel);
}
