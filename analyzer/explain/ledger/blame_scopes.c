/* Imported traces record no wake-ups, so who waited for whom is inferred: a helper with nothing in
 * hand waits for the main thread, and that waits for autograd, or for a loader that has just
 * finished. */
#include "explain/ledger/wait_chain.h"

#define ASSISTANTS_MAX 64U
/* A thread that resumes this soon after a batch is ready, or within a tenth of its pause, was
 * waiting for it. */
#define RESUMING_TIME MILLISECOND
#define RESUMING_SHARE 10

static const struct stack_roles *scope_stack_roles(const struct blame *blame,
                                                   const struct lane *lane, size_t begun) {
    return stack_roles_of(blame->roles, lane_scope_stack(lane, begun));
}

static uint32_t stack_at(const struct blame *blame, uint32_t thread, int64_t time) {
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
    VEC(int) claims = {0};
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
    VEC_FREE(&claims);
}

uint32_t scopes_borrowed_stack(const struct blame *blame, uint32_t thread, int64_t time) {
    uint32_t main = main_thread_of(blame, thread);
    if (!blame->threads.items[thread].runs_backward || !main || main == thread)
        return 0;
    return stack_at(blame, main, time);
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

static int64_t wait_for_assistant(const struct link *link, int64_t from, int64_t to) {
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
    if (last) {
        struct link next = *link;
        next.via = stack_at(blame, link->thread, from);
        next.flags |= blame->threads.items[last].loads ? ACCOUNT_OTHER_THREAD : 0;
        link_follow(&next, last, from, delivered);
    }
    return delivered;
}

/* For time in which a thread may have been waiting. Returns where the part that it keeps begins. */
static int64_t hand_over(const struct link *link, uint32_t stack, bool is_pause, int64_t from,
                         int64_t to) {
    const struct stack_roles *roles = stack_roles_of(link->blame->roles, stack);
    uint32_t main = main_thread_of(link->blame, link->thread);
    if (link->depth || roles->in_operator || (roles->purpose && roles->purpose != CAUSE_HOST_WAIT))
        return from;
    if (main == link->thread)
        return link->gap->is_long ? wait_for_assistant(link, from, to) : from;
    if (!main || stack || !(is_pause || link->blame->threads.items[link->thread].runs_backward))
        return from;
    struct link next = *link;
    next.via = 0;
    link_follow(&next, main, from, to);
    return to;
}

void scopes_book(const struct link *link, struct account bounds, size_t next_call, int64_t from,
                 int64_t to) {
    const struct lane *lane = lane_of(link->blame, link->thread);
    const struct call *before = lane_call_before(lane, next_call);
    int64_t next_start =
        next_call < lane->calls.count ? lane->calls.items[next_call].start : END_OF_TIME;
    for (size_t begun = lane_scopes_begun(lane, from); from < to; begun++) {
        int64_t began = begun ? lane->scopes.items[begun - 1].time : 0;
        int64_t ends = begun < lane->scopes.count ? lane->scopes.items[begun].time : END_OF_TIME;
        struct account account = bounds;
        account.activity = ACTIVITY_IN_SCOPE;
        account.stack = lane_scope_stack(lane, begun);
        if (link->gap->is_long)
            account.prior_stack =
                before->end >= began ? before->stack : lane_scope_stack(lane, begun - 1);
        if (stack_roles_of(link->blame->roles, account.stack)->in_operator)
            account.prior_stack = account.next_stack = 0;
        else if (ends < next_start)
            account.next_stack = lane_scope_stack(lane, begun + 1);
        int64_t until = MIN(ends, to);
        from = hand_over(link, account.stack, bounds.length > UNDER_1_MS, from, until);
        if (from < until)
            link_book(link, &account, (struct amount){0}, from, until);
        from = until;
    }
}

int64_t scopes_book_hand_over(const struct link *link, const struct call *call, int64_t from,
                              int64_t to) {
    uint32_t stack = stack_at(link->blame, link->thread, from);
    if (call->kind == CALL_WAIT)
        from = hand_over(link, stack, true, from, to);
    /* A thread still in its call when the work was submitted cannot have been what held that up. */
    bool is_bystander = link->depth && call->end > link->gap->submitted;
    if (from == to || !(is_bystander || (call->kind == CALL_WAIT && !link->gap->is_long)))
        return from;
    struct account account = {
        .activity = ACTIVITY_IN_SCOPE, .length = length_class(to - from), .stack = stack};
    link_book(link, &account, (struct amount){0}, from, to);
    return to;
}
