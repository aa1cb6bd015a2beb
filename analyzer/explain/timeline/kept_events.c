#include "explain/timeline/kept_events.h"

#define CHUNK_EVENTS 8192U
#define SHARERS_MAX 4U
/* Nothing is dropped from a device with fewer takes than this. */
#define CHUNKS_MAX 64U
#define WORST_CHUNKS 6U
#define REACH 2U /* the takes kept on each side of one of those */
#define GROUP_CHUNKS 12U
#define GROUPS_MAX 2U
#define HOST_EVENTS_MAX (1U << 19)
#define HOST_EVENTS_SLACK (1U << 16)
/* After so many batches without work, a device no longer needs the host's events. */
#define PATIENCE_BATCHES 8U
#define SHORTEST_HOST_EVENT_MAX SECOND

struct range {
    int64_t start;
    int64_t end;
};

static void free_chunk(struct event_chunk *chunk) {
    VEC_FREE(&chunk->work);
    VEC_FREE(&chunk->gaps);
    VEC_FREE(&chunk->charges);
}

static bool is_among_worst(const struct kept_device *device, const struct event_chunk *chunk) {
    size_t worse = 0;
    VEC_EACH (other, &device->chunks)
        worse += other->longest_gap > chunk->longest_gap ||
                 (other->longest_gap == chunk->longest_gap && other < chunk);
    return worse < WORST_CHUNKS;
}

/* The first group is passed over, since it holds the start-up. */
static bool is_in_kept_group(const struct kept_device *device, uint64_t number) {
    uint64_t group = number / GROUP_CHUNKS;
    return group && group % MAX(device->stride, 1) == 0;
}

static void drop_chunks(struct kept_device *device) {
    uint64_t last = VEC_LAST(&device->chunks)->number;
    while (last / GROUP_CHUNKS / MAX(device->stride, 1) > GROUPS_MAX)
        device->stride = MAX(device->stride, 1) * 2;
    uint64_t worst[WORST_CHUNKS];
    size_t worst_count = 0;
    VEC_EACH (chunk, &device->chunks)
        if (is_among_worst(device, chunk))
            worst[worst_count++] = chunk->number;
    VEC_EACH (chunk, &device->chunks) {
        bool stays = chunk->number + REACH >= last || is_in_kept_group(device, chunk->number);
        for (size_t i = 0; i < worst_count; i++)
            stays |= chunk->number + REACH >= worst[i] && chunk->number <= worst[i] + REACH;
        if (!stays)
            free_chunk(chunk);
    }
    VEC_KEEP_IF(chunk, &device->chunks, chunk->work.count);
}

static struct event_chunk *open_chunk(struct kept_events *kept, uint32_t number, int64_t time) {
    VEC_EXTEND(&kept->devices, (size_t)number + 1);
    struct kept_device *device = &kept->devices.items[number];
    const struct catalog *catalog = &kept->analysis->catalog;
    size_t sharers = MIN(catalog->devices.count - 1, SHARERS_MAX);
    if (device->chunks.count && device->weight * sharers < CHUNK_EVENTS)
        return VEC_LAST(&device->chunks);
    uint64_t next = device->chunks.count ? VEC_LAST(&device->chunks)->number + 1 : 0;
    /* An imported trace is in memory anyway. */
    if (device->chunks.count >= CHUNKS_MAX && !catalog_is_imported(catalog))
        drop_chunks(device);
    device->weight = 0;
    VEC_PUSH(&device->chunks, (struct event_chunk){.number = next, .start = time, .end = time});
    return VEC_LAST(&device->chunks);
}

DEFINE_ORDER(compare_ranges, struct range, COMPARE(a->start, b->start))

/* Samples have no length, so they are thinned by their times. */
static bool is_large_enough(const struct kept_events *kept, const struct host_event *host_event) {
    if (host_event->kind != HOST_EVENT_SAMPLE)
        return host_event->end - host_event->start >= kept->shortest_host_event;
    return kept->shortest_host_event <= MILLISECOND ||
           host_event->start / MILLISECOND % (kept->shortest_host_event / MILLISECOND) == 0;
}

static void drop_host_events(struct kept_events *kept) {
    AUTO_FREE VEC(struct range) needed = {0};
    VEC_EACH (device, &kept->devices) {
        bool is_active = kept->batches - device->last_batch <= PATIENCE_BATCHES;
        VEC_EACH (chunk, &device->chunks) {
            bool is_open = is_active && chunk == VEC_LAST(&device->chunks);
            VEC_PUSH(&needed, (struct range){chunk->start, is_open ? END_OF_TIME : chunk->end});
        }
    }
    VEC_SORT(&needed, compare_ranges);
    for (size_t i = 1; i < needed.count; i++)
        needed.items[i].end = MAX(needed.items[i].end, needed.items[i - 1].end);
    size_t at = 0;
    VEC_EACH (host_event, &kept->host_events) {
        if (at == needed.count || needed.items[at].end < host_event->start ||
            (at && needed.items[at - 1].end >= host_event->start))
            at = VEC_SEARCH(range, &needed, range->end >= host_event->start);
        if (at == needed.count || needed.items[at].start > host_event->end)
            host_event->thread = 0;
    }
    VEC_KEEP_IF(host_event, &kept->host_events, host_event->thread);
    while (kept->host_events.count > HOST_EVENTS_MAX &&
           kept->shortest_host_event < SHORTEST_HOST_EVENT_MAX) {
        kept->shortest_host_event = MAX(2 * kept->shortest_host_event, MICROSECOND);
        VEC_KEEP_IF(host_event, &kept->host_events, is_large_enough(kept, host_event));
    }
    if (kept->host_events.count > HOST_EVENTS_MAX)
        VEC_DROP_FIRST(&kept->host_events, kept->host_events.count - HOST_EVENTS_MAX);
    kept->host_events_after_pruning = kept->host_events.count;
}

static void add_host_event(struct kept_events *kept, struct host_event host_event) {
    if (is_large_enough(kept, &host_event))
        VEC_PUSH(&kept->host_events, host_event);
}

static void gather_lane(struct kept_events *kept, uint32_t thread, int64_t until) {
    const struct lane *lane = &kept->analysis->timeline.lanes.items[thread];
    int64_t *gathered = &kept->gathered_until.items[thread];
    for (size_t i = VEC_SEARCH(call, &lane->calls, call->end > *gathered); i < lane->calls.count;
         i++) {
        const struct call *call = &lane->calls.items[i];
        add_host_event(kept, (struct host_event){call->start, call->end, thread, call->stack,
                                                 call->name, call->target, call->kind});
        *gathered = call->end;
    }
    VEC_EACH (sample, &lane->samples)
        if (sample->time >= kept->settled_until && sample->time < until)
            add_host_event(kept, (struct host_event){sample->time, sample->time, thread,
                                                     sample->stack, .kind = HOST_EVENT_SAMPLE});
    for (size_t i = 1; i < lane->scopes.count; i++) {
        const struct scope *scope = &lane->scopes.items[i - 1];
        if (scope->stack)
            add_host_event(kept, (struct host_event){scope->time, scope[1].time, thread,
                                                     scope->stack, .kind = HOST_EVENT_SCOPE});
    }
}

/* Copies what the timeline has settled since the last time. */
static void gather(struct kept_events *kept) {
    const struct timeline *timeline = &kept->analysis->timeline;
    kept->batches++;
    if (kept->host_events.count > kept->host_events_after_pruning * 3 / 2 + HOST_EVENTS_SLACK)
        drop_host_events(kept);
    size_t before = kept->host_events.count;
    VEC_EXTEND(&kept->gathered_until, timeline->lanes.count);
    for (uint32_t thread = 1; thread < timeline->lanes.count; thread++)
        gather_lane(kept, thread, timeline->settled_until);
    kept->settled_until = timeline->settled_until;
    size_t ready = 0;
    VEC_EACH (queue, &timeline->queues)
        ready += queue->ready;
    kept->work_weight = 2 + (kept->host_events.count - before) / MAX(ready, 1);
}

static void keep_work(void *context, const struct work *work) {
    struct kept_events *kept = context;
    const struct analysis *analysis = kept->analysis;
    if (kept->settled_until != analysis->timeline.settled_until)
        gather(kept);
    uint32_t number = analysis->catalog.streams.items[work->stream].device;
    const struct ledger *ledger = &analysis->ledgers.items[number];
    if (!ledger->started || work->start < ledger->resumed_at)
        return;
    const struct marker *marker =
        ledger->steps.markers.count ? VEC_LAST(&ledger->steps.markers) : NULL;
    struct event_chunk *chunk = open_chunk(kept, number, work->start);
    struct kept_device *device = &kept->devices.items[number];
    VEC_PUSH(&chunk->work,
             (struct kept_work){work->start, work->end, work->submission.end,
                                marker && marker->time >= work->start ? marker->key : 0,
                                work->stream, work->name, work->submission.thread,
                                blame_submission_stack(&analysis->blame, &work->submission),
                                work->kind, work->flags, ledger->breaks != device->breaks});
    chunk->end = MAX(chunk->end, work->end);
    device->weight += kept->work_weight;
    device->breaks = ledger->breaks;
    device->last_batch = kept->batches;
}

static void keep_gap(void *context, const struct idle_stretch *stretch) {
    struct event_chunk *chunk = open_chunk(context, stretch->device, stretch->start);
    uint32_t first = (uint32_t)chunk->charges.count;
    for (size_t i = 0; i < stretch->charge_count; i++)
        if (stretch->charges[i].amount.ns)
            VEC_PUSH(&chunk->charges, (struct kept_charge){stretch->charges[i].amount.ns,
                                                           stretch->charges[i].account});
    VEC_PUSH(&chunk->gaps, (struct kept_gap){stretch->start, stretch->end, first,
                                             (uint32_t)chunk->charges.count - first});
    chunk->end = MAX(chunk->end, stretch->end);
    chunk->longest_gap = MAX(chunk->longest_gap, stretch->end - stretch->start);
}

static void keep_hand_over(void *context, const struct hand_over *hand_over) {
    add_host_event(context, (struct host_event){hand_over->start, hand_over->end, hand_over->waiter,
                                                0, hand_over->waker, (uint32_t)hand_over->depth,
                                                HOST_EVENT_HAND_OVER});
}

struct kept_events *kept_events_attach(struct analysis *analysis) {
    struct kept_events *kept = allocate(sizeof *kept);
    kept->analysis = analysis;
    kept->work_weight = 1;
    analysis->observer =
        (struct analysis_observer){.context = kept, .work = keep_work, .idle = keep_gap};
    analysis->blame.observe = keep_hand_over;
    analysis->blame.context = kept;
    return kept;
}

void kept_events_free(struct kept_events *kept) {
    if (!kept)
        return;
    VEC_EACH (device, &kept->devices) {
        VEC_EACH (chunk, &device->chunks)
            free_chunk(chunk);
        VEC_FREE(&device->chunks);
    }
    VEC_FREE(&kept->devices);
    VEC_FREE(&kept->host_events);
    VEC_FREE(&kept->gathered_until);
    free(kept);
}
