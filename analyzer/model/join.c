#include "model/join.h"

#include "util/map.h"

/* A call that may have submitted work. `index` is that of the call standing for it in its lane. */
struct candidate {
    int64_t start;
    int64_t end;
    size_t index;
    uint32_t thread;
    uint32_t process;
    uint8_t kind;
    bool matched;
};

struct join {
    const struct catalog *catalog;
    VEC(struct candidate) candidates;
    struct map by_correlation; /* to an index plus one */
};

static void add_candidate(void *context, const struct call *source, size_t index) {
    struct join *join = context;
    /* A capture that fails to end has ended all the same. */
    if ((source->flags & CALL_FAILED) && source->kind != CALL_CAPTURE_END)
        return;
    uint32_t process = join->catalog->threads.items[source->thread].process;
    VEC_PUSH(&join->candidates, (struct candidate){source->start, source->end, index,
                                                   source->thread, process, source->kind, false});
    if (source->correlation)
        map_put(&join->by_correlation, pair_key(process, source->correlation),
                (uint32_t)join->candidates.count);
}

static void match(struct timeline *timeline, struct join *join, struct work *work) {
    uint32_t process = join->catalog->streams.items[work->stream].process;
    uint32_t found = map_get(&join->by_correlation, pair_key(process, work->correlation));
    if (!found)
        found = map_get(&join->by_correlation, pair_key(process, work->runtime_correlation));
    if (!found || !join->candidates.items)
        return;
    struct candidate *candidate = &join->candidates.items[found - 1];
    struct call *call = &timeline->lanes.items[candidate->thread].calls.items[candidate->index];
    candidate->matched = true;
    work->submission = (struct submission){candidate->start, candidate->end, candidate->thread, 0};
    if (!call_is_cuda(call->kind))
        return;
    work->submission = (struct submission){call->start, call->end, candidate->thread, call->stack};
    call->work_kind = work->kind;
    if (work->kind != WORK_KERNEL)
        call->bytes += work->size;
}

static int compare_candidates(const void *left, const void *right) {
    return COMPARE(((const struct candidate *)left)->start,
                   ((const struct candidate *)right)->start);
}

static void find_orphans(struct timeline *timeline, struct join *join, int64_t watermark) {
    size_t suspects = 0;
    VEC_EACH (candidate, &join->candidates) {
        /* A driver launch inside a runtime one is matched if either of them is. */
        const struct lane *lane = &timeline->lanes.items[candidate->thread];
        bool unmatched = candidate->kind == CALL_LAUNCH && !candidate->matched &&
                         !lane->calls.items[candidate->index].work_kind;
        if (unmatched || candidate->kind == CALL_CAPTURE_BEGIN ||
            candidate->kind == CALL_CAPTURE_END)
            join->candidates.items[suspects++] = *candidate;
    }
    join->candidates.count = suspects;
    VEC_SORT(&join->candidates, compare_candidates);
    VEC_EXTEND(&timeline->open_captures, join->catalog->processes.count);
    VEC_EACH (candidate, &join->candidates) {
        int32_t *captures = &timeline->open_captures.items[candidate->process];
        int64_t traced_until = join->catalog->processes.items[candidate->process].traced_until;
        if (candidate->kind == CALL_CAPTURE_BEGIN) {
            ++*captures;
        } else if (candidate->kind == CALL_CAPTURE_END) {
            *captures -= *captures > 0;
        } else if (!*captures && candidate->end < (traced_until ? traced_until : watermark)) {
            VEC_PUSH(&timeline->orphans, (struct orphan){candidate->process, candidate->start});
            timeline->orphan_count++;
        }
    }
}

void join_work_to_calls(struct timeline *timeline, int64_t merge_until, int64_t watermark) {
    struct join join = {.catalog = timeline->catalog};
    VEC_EACH (lane, &timeline->lanes)
        lane_merge(lane, merge_until, add_candidate, &join);
    VEC_EACH (queue, &timeline->queues)
        VEC_EACH (work, &queue->work)
            if (!work->submission.thread)
                match(timeline, &join, work);
    find_orphans(timeline, &join, watermark);
    VEC_FREE(&join.candidates);
    map_free(&join.by_correlation);
}
