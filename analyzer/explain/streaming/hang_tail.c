#include "explain/streaming/hang_tail.h"

#include "explain/ledger/classify.h"
#include "util/tally.h"

/* A thread with less of its time in calls than this, and with samples, is running. */
#define IN_CALLS_SHARE 0.5

void tail_note_pending(struct tail *tail, const struct call *call) {
    uint32_t index = map_get(&tail->pending_index, call->thread);
    if (index)
        tail->pending.items[index - 1] = *call;
    else
        map_put(&tail->pending_index, call->thread, (uint32_t)VEC_PUSH(&tail->pending, *call) + 1);
}

static const struct call *pending_call(const struct tail *tail, const struct lane *lane,
                                       uint32_t thread) {
    uint32_t index = map_get(&tail->pending_index, thread);
    const struct call *call = index ? &tail->pending.items[index - 1] : NULL;
    return call && lane_call_before(lane, lane->calls.count)->end <= call->start ? call : NULL;
}

static int64_t time_in_tail(const struct tail *tail, const struct call *call) {
    return MAX(MIN(call->end, tail->end) - MAX(call->start, tail->seen_from), 0);
}

static uint64_t call_key(const struct call *call) {
    return hash_words(pair_key(call->stack, call->name), call->kind) | 1;
}

/* A thread may be stuck in a loop of calls with time-outs, so they are summed by place. */
static struct thread_place longest_call(const struct tail *tail, const struct lane *lane,
                                        const struct call *pending) {
    struct tally places = {0};
    for (size_t i = lane_first_call(lane, tail->start); i < lane->calls.count; i++)
        tally_add(&places, call_key(&lane->calls.items[i]),
                  time_in_tail(tail, &lane->calls.items[i]));
    if (pending)
        tally_add(&places, call_key(pending), time_in_tail(tail, pending));
    struct tally_entry longest = tally_largest(&places);
    const struct call *call = pending;
    for (size_t i = lane->calls.count; i-- && (!call || call_key(call) != longest.key);)
        call = &lane->calls.items[i];
    if (!call || longest.ns <= 0)
        return (struct thread_place){0};
    return (struct thread_place){.stack = call->stack,
                                 .name = call->name,
                                 .target = call->target,
                                 .kind = call->kind,
                                 .ns = longest.ns};
}

static uint32_t most_sampled(const struct tail *tail, const struct lane *lane) {
    struct tally stacks = {0};
    for (size_t i = lane_first_sample(lane, tail->start); i < lane->samples.count; i++)
        tally_add(&stacks, lane->samples.items[i].stack, 1);
    return (uint32_t)tally_largest(&stacks).key;
}

static void locate(struct tail *tail, const struct blame *blame, uint32_t thread) {
    const struct catalog *catalog = blame->timeline->catalog;
    const struct lane *lane = &blame->timeline->lanes.items[thread];
    uint32_t process = catalog->threads.items[thread].process;
    int64_t length = tail->end - tail->seen_from;
    int64_t ended = catalog->processes.items[process].end;
    if (ended && ended < tail->seen_from + length / 2)
        return;
    struct thread_place where = longest_call(tail, lane, pending_call(tail, lane, thread));
    uint32_t sampled = most_sampled(tail, lane);
    bool is_in_call = (double)where.ns >= IN_CALLS_SHARE * (double)length;
    bool matters = catalog->processes.items[process].used_cuda &&
                   (thread == tail->last_launcher || thread == blame->main_threads.items[process]);
    if (is_in_call)
        where.stack = where.stack ? where.stack : sampled;
    else if (sampled)
        where = (struct thread_place){.stack = sampled, .ns = length - where.ns};
    else if (matters)
        where = (struct thread_place){.stack = lane_call_before(lane, lane->calls.count)->stack,
                                      .is_last_seen = true,
                                      .ns = length - where.ns};
    else
        return;
    where.thread = thread;
    VEC_PUSH(&tail->threads, where);
}

/* A helper that lives on after the job is no part of its tail. */
static int64_t find_end(const struct tail *tail, const struct timeline *timeline,
                        int64_t watermark) {
    int64_t latest = MAX(timeline->latest, watermark);
    VEC_EACH (call, &tail->pending)
        latest = MAX(latest, call->end);
    int64_t end = 0;
    VEC_EACH (process, &timeline->catalog->processes)
        if (process->used_cuda)
            end = MAX(end, process->end ? process->end : latest);
    return end;
}

void tail_examine(struct tail *tail, const struct blame *blame, const shell_list *shells,
                  int64_t watermark) {
    const struct timeline *timeline = blame->timeline;
    const struct catalog *catalog = timeline->catalog;
    /* With neither CUPTI nor the hooks on its launches, a job's progress cannot be seen. */
    bool is_blind = false;
    int64_t began = 0;
    VEC_EACH (process, &catalog->processes) {
        is_blind |= process_ends_estimated(process) && !tail->has_hooked_launches;
        began = MAX(began, process->used_cuda ? process->start : 0);
    }
    VEC_EACH (digest, &catalog->history.digests)
        began = MAX(began, digest->is_cut ? catalog->history.detail_start : digest->end);
    tail->start =
        MAX(tail->start,
            catalog->history.digests.count ? began : MAX(began, catalog->history.detail_start));
    tail->start = MAX(tail->start, tail->has_hooked_launches ? 0 : tail->unseen_until);
    tail->seen_from = MAX(tail->start, catalog->history.detail_start);
    tail->end = find_end(tail, timeline, watermark);
    if (is_blind || catalog_is_imported(catalog) || tail->end - tail->start < TAIL_MIN)
        return;
    for (uint32_t thread = 1; thread < timeline->lanes.count; thread++) {
        locate(tail, blame, thread);
        VEC_EACH (call, &timeline->lanes.items[thread].calls)
            tail->unfinished_launches +=
                call->kind == CALL_LAUNCH && call->start > tail->last_submission;
    }
    /* The cell that last used the GPU has ended, and later ones need not use it. */
    if (!tail->unfinished_launches &&
        cells_rested(shells, ANY_SHELL, tail->last_submission, END_OF_TIME))
        tail->threads.count = 0;
}

struct stuck_thread tail_describe(const struct blame *blame, const struct thread_place *where) {
    const struct catalog *catalog = blame->timeline->catalog;
    const struct thread *thread = &catalog->threads.items[where->thread];
    const struct process *process = &catalog->processes.items[thread->process];
    uint32_t innermost = catalog->stacks.items[where->stack].frame;
    return (struct stuck_thread){
        .rank = process->rank,
        .pid = process->pid,
        .tid = thread->tid,
        .name = catalog_text(catalog, thread->name),
        .call = catalog_text(catalog, where->name),
        .kind = where->kind,
        .target = catalog_text(catalog, catalog->targets.items[where->target].path),
        .site = site_of_frame(catalog, classify_site(blame->roles, where->stack)),
        .innermost = site_of_frame(catalog, innermost),
        .is_last_seen = where->is_last_seen,
        .ns = where->ns};
}

struct stuck_thread tail_locate(const struct tail *tail, const struct blame *blame, uint32_t thread,
                                int64_t from, int64_t to) {
    struct tail stretch = {.start = from,
                           .seen_from = from,
                           .end = to,
                           .pending = tail->pending,
                           .pending_index = tail->pending_index};
    if (thread)
        locate(&stretch, blame, thread);
    struct stuck_thread found = stretch.threads.count ? tail_describe(blame, stretch.threads.items)
                                                      : (struct stuck_thread){0};
    VEC_FREE(&stretch.threads);
    return found;
}

void tail_free(struct tail *tail) {
    VEC_FREE(&tail->pending);
    map_free(&tail->pending_index);
    VEC_FREE(&tail->threads);
}
