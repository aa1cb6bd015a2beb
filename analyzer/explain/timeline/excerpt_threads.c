#include "explain/timeline/excerpt_parts.h"

#define THREAD_ROWS_MAX 20U

/* Why a thread is shown, from the least pressing reason to the most. */
enum claim { NO_CLAIM, CLAIM_ACTIVE, CLAIM_LOADS, CLAIM_BLAMED, CLAIM_SUBMITS, CLAIM_TRAINS };

typedef VEC(uint8_t) claim_list; /* by thread */

static void add_slice(segment_list *slices, int64_t start, int64_t end, uint32_t action,
                      bool runs_on) {
    if (end < start || (end == start && runs_on))
        return;
    struct segment *last = slices->count ? VEC_LAST(slices) : NULL;
    if (runs_on && last && last->action == action && last->end == start) {
        last->ns += end - start;
        last->end = end;
    } else {
        VEC_PUSH(slices, (struct segment){start, end, end - start, 1, action});
    }
}

static bool is_call(const struct host_event *host_event) {
    return host_event->kind < HOST_EVENT_SAMPLE;
}

/* Fills [from, to) from the samples or scopes among the marks, and returns where to go on. */
static const struct host_event *add_code(struct excerpt_builder *builder, segment_list *slices,
                                         const struct host_event *host_event,
                                         const struct host_event *end, int64_t from, int64_t to) {
    for (; host_event < end && host_event->start < to; host_event++) {
        if (is_call(host_event) || host_event->end < from)
            continue;
        int64_t start = MAX(host_event->start, from);
        int64_t until = MIN(host_event->end, to);
        if (host_event->kind == HOST_EVENT_SAMPLE) {
            bool has_next =
                host_event + 1 < end && !is_call(host_event + 1) && host_event[1].start < to;
            start = MAX(from, host_event->start - SAMPLE_REACH);
            until = MIN(has_next ? host_event->start + (host_event[1].start - host_event->start) / 2
                                 : to,
                        host_event->start + SAMPLE_REACH);
        }
        add_slice(slices, start, until,
                  excerpt_action(builder, (struct action){.kind = ACTION_CODE}, host_event->stack),
                  true);
        from = until;
        if (host_event->end > to)
            break;
    }
    return host_event;
}

static segment_list draw_thread(struct excerpt_builder *builder, struct excerpt_span span,
                                const struct host_event *first, const struct host_event *end) {
    segment_list slices = {0};
    const struct host_event *code = first;
    int64_t from = span.start - SAMPLE_REACH;
    for (const struct host_event *call = first; call < end; call++) {
        if (!is_call(call))
            continue;
        size_t count = slices.count;
        code = add_code(builder, &slices, code, end, from, call->start);
        if (count == slices.count && from < call->start && from > span.start - SAMPLE_REACH)
            add_slice(&slices, from, call->start,
                      excerpt_action(builder, (struct action){.kind = ACTION_BETWEEN}, call->stack),
                      true);
        struct action action = {
            .kind = ACTION_CALL, .detail = call->kind, .name = call->name, .target = call->target};
        add_slice(&slices, count ? MAX(call->start, from) : call->start, call->end,
                  excerpt_action(builder, action, call->stack), false);
        from = MAX(from, call->end);
    }
    add_code(builder, &slices, code, end, from, span.end + SAMPLE_REACH);
    VEC_KEEP_IF(slice, &slices, slice->end > span.start && slice->start < span.end);
    return slices;
}

static bool loads(const struct analysis *analysis, uint32_t thread) {
    if (catalog_is_imported(&analysis->catalog))
        return analysis->blame.threads.items[thread].loads;
    return thread_groups_are_workers(&analysis->groups, thread_group_of(&analysis->groups, thread));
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

static bool is_resting(const struct host_event *host_event) {
    return host_event->kind == HOST_EVENT_SAMPLE || host_event->kind == CALL_POLL ||
           host_event->kind == CALL_CONNECT || host_event->kind >= CALL_SLEEP;
}

static claim_list find_claims(const struct excerpt_builder *builder, struct excerpt_span span,
                              const host_event_list *host_events,
                              const host_event_list *hand_overs) {
    const struct analysis *analysis = builder->concluded;
    const struct ledger *ledger = &analysis->ledgers.items[builder->device];
    claim_list claims = {0};
    VEC_EXTEND(&claims, analysis->blame.threads.count);
    VEC_EACH (chunk, &builder->kept->devices.items[builder->device].chunks)
        VEC_EACH (work, &chunk->work)
            if (work->end >= span.start && work->start <= span.end)
                stake(&claims, work->thread, CLAIM_SUBMITS);
    uint32_t main = analysis->blame.main_threads.items[ledger->process];
    stake(&claims,
          main && (is_claimed(&claims, main) || !ledger->last_launcher) ? main
                                                                        : ledger->last_launcher,
          CLAIM_TRAINS);
    VEC_EACH (hand_over, hand_overs)
        if (is_claimed(&claims, hand_over->thread))
            stake(&claims, hand_over->name, CLAIM_BLAMED);
    VEC_EACH (host_event, host_events) {
        if (host_event->start >= span.end || host_event->end < span.start ||
            !works_for(&analysis->catalog, host_event->thread, ledger->process))
            continue;
        bool is_active = host_event->kind == HOST_EVENT_SCOPE || !is_resting(host_event);
        /* A worker at rest is news, but not so the threads that serve it. */
        if (loads(analysis, host_event->thread) &&
            (is_active || !serves_worker(analysis, host_event->thread, ledger->process)))
            stake(&claims, host_event->thread, CLAIM_LOADS);
        else if (is_active)
            stake(&claims, host_event->thread, CLAIM_ACTIVE);
    }
    return claims;
}

DEFINE_ORDER(compare_rows, struct excerpt_row,
             COMPARE(a->role, b->role) ?: (a->role == ROW_OF_STREAM ? 0 : COMPARE(a->id, b->id)))

void excerpt_add_threads(struct excerpt_builder *builder, struct excerpt *excerpt,
                         const host_event_list *host_events, const host_event_list *hand_overs) {
    AUTO_FREE claim_list claims = find_claims(builder, excerpt->span, host_events, hand_overs);
    size_t shown = 0;
    for (enum claim claim = CLAIM_TRAINS; claim > NO_CLAIM; claim--) {
        for (uint32_t thread = 1; thread < claims.count; thread++) {
            if (claims.items[thread] != claim || shown++ >= THREAD_ROWS_MAX)
                continue;
            size_t first = VEC_SEARCH(host_event, host_events, host_event->thread >= thread);
            size_t end = VEC_SEARCH(host_event, host_events, host_event->thread > thread);
            struct excerpt_row row = {.role = claim == CLAIM_TRAINS               ? ROW_OF_TRAINER
                                              : loads(builder->concluded, thread) ? ROW_OF_WORKER
                                                                                  : ROW_OF_HELPER,
                                      .id = thread};
            if (first < end)
                row.slices = draw_thread(builder, excerpt->span, host_events->items + first,
                                         host_events->items + end);
            VEC_PUSH(&excerpt->rows, row);
        }
    }
    excerpt->threads_left_out = shown - MIN(shown, THREAD_ROWS_MAX);
    VEC_SORT(&excerpt->rows, compare_rows);
}
