#include "explain/ledger/inferred_waits.h"

#define ASSISTANTS_MAX 64U
/* A thread that resumes this soon after a batch is ready, or within a tenth of its pause, was
 * waiting for it. */
#define RESUMING_TIME MILLISECOND
#define RESUMING_SHARE 10

static const struct stack_roles *scope_stack_roles(const struct blame *blame,
                                                   const struct lane *lane, size_t begun) {
    return stack_roles_of(blame->roles, lane_scope_stack(lane, begun));
}

uint32_t scopes_stack_at(const struct blame *blame, uint32_t thread, int64_t time) {
    const struct lane *lane = lane_of(blame, thread);
    return lane_scope_stack(lane, lane_scopes_begun(lane, time));
}

static uint32_t process_id(const struct blame *blame, uint32_t thread) {
    return blame->timeline->catalog->threads.items[thread].process;
}

/* Thread ids do not always show which is the main one; steps and optimizers do. */
static int survey_thread(struct blame *blame, uint32_t thread) {
    struct thread_notes *notes = &blame->threads.items[thread];
    const struct lane *lane = lane_of(blame, thread);
    const struct catalog *catalog = blame->timeline->catalog;
    bool leads = false;
    VEC_EACH (scope, &lane->scopes) {
        const struct stack_roles *roles = stack_roles_of(blame->roles, scope->stack);
        uint32_t top = catalog->stacks.items[scope->stack].frame;
        notes->runs_backward |= roles->in_backward;
        notes->loads |= roles->purpose == CAUSE_DATA_LOADING;
        leads |= roles->optimizer || (blame->roles->frames.items[top].roles & FRAME_STEP);
    }
    if (leads)
        return 3;
    return thread == main_thread_of(blame, thread) ? 2
                                                   : lane->scopes.count && !notes->runs_backward;
}

void scopes_survey(struct blame *blame) {
    AUTO_FREE VEC(int) claims = {0};
    VEC_EXTEND(&claims, blame->main_threads.count);
    for (uint32_t thread = 1; thread < blame->threads.count && claims.items; thread++) {
        int claim = survey_thread(blame, thread);
        uint32_t process = process_id(blame, thread);
        if (claim > claims.items[process]) {
            claims.items[process] = claim;
            blame->main_threads.items[process] = thread;
        }
        const struct thread_notes *notes = &blame->threads.items[thread];
        if ((notes->runs_backward || notes->loads) && blame->assistants.count < ASSISTANTS_MAX)
            VEC_PUSH(&blame->assistants, thread);
    }
}

uint32_t scopes_borrowed_stack(const struct blame *blame, uint32_t thread, int64_t time) {
    uint32_t main = main_thread_of(blame, thread);
    if (!blame->threads.items[thread].runs_backward || !main || main == thread)
        return 0;
    return scopes_stack_at(blame, main, time);
}

/* When in (from, to] an assistant last did what the main thread would wait for; else `from`. */
static int64_t find_delivery(const struct blame *blame, uint32_t thread, int64_t from, int64_t to) {
    const struct lane *lane = lane_of(blame, thread);
    int64_t end = to;
    for (size_t begun = lane_scopes_begun(lane, to); begun && end > from; begun--) {
        const struct stack_roles *roles = scope_stack_roles(blame, lane, begun);
        bool finishes_batch =
            roles->purpose == CAUSE_DATA_LOADING && begun < lane->scopes.count &&
            lane->scopes.items[begun].time == end &&
            scope_stack_roles(blame, lane, begun + 1)->purpose != CAUSE_DATA_LOADING;
        if (roles->in_backward ||
            (finishes_batch && to - end <= MAX(RESUMING_TIME, (to - from) / RESUMING_SHARE)))
            return end;
        end = lane->scopes.items[begun - 1].time;
    }
    return from;
}

static struct inferred_wait wait_for_assistant(const struct link *link, int64_t from, int64_t to) {
    const struct blame *blame = link->blame;
    uint32_t last = 0;
    int64_t delivered = from;
    VEC_EACH (thread, &blame->assistants) {
        if (*thread == link->thread ||
            process_id(blame, *thread) != process_id(blame, link->thread))
            continue;
        int64_t time = find_delivery(blame, *thread, from, to);
        last = time > delivered ? *thread : last;
        delivered = MAX(delivered, time);
    }
    if (!last)
        return (struct inferred_wait){.end = from};
    return (struct inferred_wait){last, scopes_stack_at(blame, link->thread, from),
                                  blame->threads.items[last].loads ? ACCOUNT_OTHER_THREAD : 0,
                                  delivered};
}

struct inferred_wait scopes_infer_wait(const struct link *link, uint32_t stack, bool is_pause,
                                       int64_t from, int64_t to) {
    const struct stack_roles *roles = stack_roles_of(link->blame->roles, stack);
    uint32_t main = main_thread_of(link->blame, link->thread);
    struct inferred_wait none = {.end = from};
    if (link->depth || roles->in_operator || (roles->purpose && roles->purpose != CAUSE_HOST_WAIT))
        return none;
    if (main == link->thread)
        return link->gap->is_long ? wait_for_assistant(link, from, to) : none;
    if (!main || stack || !(is_pause || link->blame->threads.items[link->thread].runs_backward))
        return none;
    return (struct inferred_wait){.thread = main, .end = to};
}
