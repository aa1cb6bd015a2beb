/* Which threads a clip shows, and what each of them did. */
#include "explain/timeline/excerpt_rows.h"

#define THREAD_ROWS_MAX 20U

/* Why a thread is shown, from the least pressing reason to the most. */
enum claim { NO_CLAIM, CLAIM_ACTIVE, CLAIM_LOADS, CLAIM_BLAMED, CLAIM_SUBMITS, CLAIM_TRAINS };

typedef VEC(uint8_t) claim_list; /* by thread */

static void add_slice(segment_list *slices, int64_t start, int64_t end, uint32_t doing,
                      bool runs_on) {
    if (end < start || (end == start && runs_on))
        return;
    struct segment *last = slices->count ? VEC_LAST(slices) : NULL;
    if (runs_on && last && last->doing == doing && last->end == start) {
        last->ns += end - start;
        last->end = end;
    } else {
        VEC_PUSH(slices, (struct segment){start, end, end - start, 1, doing});
    }
}

static bool is_call(const struct mark *mark) {
    return mark->kind < MARK_SAMPLE;
}

/* Fills [from, to) from the samples or scopes among the marks, and returns where to go on. */
static const struct mark *add_code(struct studio *studio, segment_list *slices,
                                   const struct mark *mark, const struct mark *end, int64_t from,
                                   int64_t to) {
    for (; mark < end && mark->start < to; mark++) {
        if (is_call(mark) || mark->end < from)
            continue;
        int64_t start = MAX(mark->start, from);
        int64_t until = MIN(mark->end, to);
        if (mark->kind == MARK_SAMPLE) {
            bool has_next = mark + 1 < end && !is_call(mark + 1) && mark[1].start < to;
            start = MAX(from, mark->start - SAMPLE_REACH);
            until = MIN(has_next ? mark->start + (mark[1].start - mark->start) / 2 : to,
                        mark->start + SAMPLE_REACH);
        }
        add_slice(slices, start, until,
                  clip_doing(studio, (struct doing){.kind = DOING_CODE}, mark->stack), true);
        from = until;
        if (mark->end > to)
            break;
    }
    return mark;
}

static segment_list draw_thread(struct studio *studio, struct shot shot, const struct mark *first,
                                const struct mark *end) {
    segment_list slices = {0};
    const struct mark *code = first;
    int64_t from = shot.start - SAMPLE_REACH;
    for (const struct mark *call = first; call < end; call++) {
        if (!is_call(call))
            continue;
        size_t count = slices.count;
        code = add_code(studio, &slices, code, end, from, call->start);
        if (count == slices.count && from < call->start && from > shot.start - SAMPLE_REACH)
            add_slice(&slices, from, call->start,
                      clip_doing(studio, (struct doing){.kind = DOING_BETWEEN}, call->stack), true);
        struct doing doing = {
            .kind = DOING_CALL, .detail = call->kind, .name = call->name, .target = call->target};
        add_slice(&slices, count ? MAX(call->start, from) : call->start, call->end,
                  clip_doing(studio, doing, call->stack), false);
        from = MAX(from, call->end);
    }
    add_code(studio, &slices, code, end, from, shot.end + SAMPLE_REACH);
    VEC_KEEP_IF(slice, &slices, slice->end > shot.start && slice->start < shot.end);
    return slices;
}

static bool loads(const struct analysis *analysis, uint32_t thread) {
    if (catalog_is_imported(&analysis->catalog))
        return analysis->blame.threads.items[thread].loads;
    return crews_are_workers(&analysis->crews, crews_of(&analysis->crews, thread));
}

static bool works_for(const struct catalog *catalog, uint32_t thread, uint32_t owner) {
    const struct process *process =
        &catalog->processes.items[catalog->threads.items[thread].process];
    const struct process *driver = &catalog->processes.items[owner];
    return process == driver || (process->rank == driver->rank &&
                                 (process->parent_pid == driver->pid || !process->used_cuda));
}

static bool serves_worker(const struct analysis *analysis, uint32_t thread, uint32_t owner) {
    uint32_t process = analysis->catalog.threads.items[thread].process;
    return process != owner && analysis->blame.main_threads.items[process] != thread;
}

static void stake(claim_list *claims, uint32_t thread, enum claim claim) {
    if (thread && thread < claims->count)
        claims->items[thread] = (uint8_t)MAX(claims->items[thread], claim);
}

static bool is_claimed(const claim_list *claims, uint32_t thread) {
    return thread < claims->count && claims->items[thread];
}

static bool is_resting(const struct mark *mark) {
    return mark->kind == MARK_SAMPLE || mark->kind == CALL_POLL || mark->kind == CALL_CONNECT ||
           mark->kind >= CALL_SLEEP;
}

static claim_list find_claims(const struct studio *studio, struct shot shot, const mark_list *marks,
                              const mark_list *hand_overs) {
    const struct analysis *analysis = studio->concluded;
    const struct ledger *ledger = &analysis->ledgers.items[studio->device];
    claim_list claims = {0};
    VEC_EXTEND(&claims, analysis->blame.threads.count);
    VEC_EACH (take, &studio->reel->devices.items[studio->device].takes)
        VEC_EACH (work, &take->work)
            if (work->end >= shot.start && work->start <= shot.end)
                stake(&claims, work->thread, CLAIM_SUBMITS);
    uint32_t main = analysis->blame.main_threads.items[ledger->process];
    stake(&claims,
          main && (is_claimed(&claims, main) || !ledger->last_launcher) ? main
                                                                        : ledger->last_launcher,
          CLAIM_TRAINS);
    VEC_EACH (hand_over, hand_overs)
        if (is_claimed(&claims, hand_over->thread))
            stake(&claims, hand_over->name, CLAIM_BLAMED);
    VEC_EACH (mark, marks) {
        if (mark->start >= shot.end || mark->end < shot.start ||
            !works_for(&analysis->catalog, mark->thread, ledger->process))
            continue;
        bool is_active = mark->kind == MARK_SCOPE || !is_resting(mark);
        /* A worker at rest is news, but not so the threads that serve it. */
        if (loads(analysis, mark->thread) &&
            (is_active || !serves_worker(analysis, mark->thread, ledger->process)))
            stake(&claims, mark->thread, CLAIM_LOADS);
        else if (is_active)
            stake(&claims, mark->thread, CLAIM_ACTIVE);
    }
    return claims;
}

static int compare_rows(const void *left, const void *right) {
    const struct clip_row *a = left;
    const struct clip_row *b = right;
    if (a->role != b->role || a->role == ROW_OF_STREAM)
        return COMPARE(a->role, b->role);
    return COMPARE(a->id, b->id);
}

void clip_add_threads(struct studio *studio, struct clip *clip, const mark_list *marks,
                      const mark_list *hand_overs) {
    claim_list claims = find_claims(studio, clip->shot, marks, hand_overs);
    size_t shown = 0;
    for (enum claim claim = CLAIM_TRAINS; claim > NO_CLAIM; claim--) {
        for (uint32_t thread = 1; thread < claims.count; thread++) {
            if (claims.items[thread] != claim || shown++ >= THREAD_ROWS_MAX)
                continue;
            size_t first = VEC_SEARCH(mark, marks, mark->thread >= thread);
            size_t end = VEC_SEARCH(mark, marks, mark->thread > thread);
            struct clip_row row = {.role = claim == CLAIM_TRAINS              ? ROW_OF_TRAINER
                                           : loads(studio->concluded, thread) ? ROW_OF_WORKER
                                                                              : ROW_OF_HELPER,
                                   .id = thread};
            if (first < end)
                row.slices =
                    draw_thread(studio, clip->shot, marks->items + first, marks->items + end);
            VEC_PUSH(&clip->rows, row);
        }
    }
    clip->threads_left_out = shown - MIN(shown, THREAD_ROWS_MAX);
    VEC_SORT(&clip->rows, compare_rows);
    VEC_FREE(&claims);
}
