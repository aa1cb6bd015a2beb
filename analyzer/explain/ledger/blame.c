#include "explain/ledger/blame.h"

#include "explain/ledger/inferred_waits.h"
#include "explain/ledger/own_delay.h"
#include "util/text.h"

#define CHAIN_LENGTH_MAX 6
/* Formatting numbers in Python takes 30 to 150 ns for each byte of text. */
#define FORMATTING_PER_BYTE 300
#define READ_BACK_CALLS 2U

static void walk(const struct link *link, int64_t from, int64_t to);

static bool is_imported(const struct blame *blame) {
    return catalog_is_imported(blame->timeline->catalog);
}

static bool is_background(const struct blame *blame, uint32_t thread) {
    return thread_group_of(blame->groups, thread) && blame->groups->members.items[thread].task &&
           thread != main_thread_of(blame, thread);
}

void blame_update(struct blame *blame) {
    const struct catalog *catalog = blame->timeline->catalog;
    VEC_EXTEND(&blame->threads, catalog->threads.count);
    VEC_EXTEND(&blame->main_threads, catalog->processes.count);
    VEC_EXTEND(&blame->hooked_launches, catalog->processes.count);
    for (uint32_t id = 1; id < catalog->threads.count; id++) {
        const struct thread *thread = &catalog->threads.items[id];
        blame->threads.items[id].exchanges = contains(catalog_text(catalog, thread->name), "gloo_");
        if (thread->tid == catalog->processes.items[thread->process].pid)
            blame->main_threads.items[thread->process] = id;
    }
    if (is_imported(blame))
        scopes_survey(blame);
    other_gpus_update(&blame->other_gpus, blame->timeline);
    thread_groups_update(blame->groups, blame->main_threads.items);
    blame->background.count = 0;
    for (uint32_t id = 1; id < blame->groups->members.count; id++)
        if (is_background(blame, id) && lane_of(blame, id)->samples.count)
            VEC_PUSH(&blame->background, id);
}

void blame_note_python(struct blame *blame, uint32_t thread) {
    VEC_EXTEND(&blame->threads, (size_t)thread + 1);
    blame->threads.items[thread].runs_python = true;
}

static const struct process *process_of(const struct blame *blame, uint32_t thread) {
    const struct catalog *catalog = blame->timeline->catalog;
    return &catalog->processes.items[catalog->threads.items[thread].process];
}

bool blame_is_frameless(const struct blame *blame, uint32_t thread) {
    const struct thread_notes *notes = &blame->threads.items[thread];
    /* One that got no ring has no name either, and may well run Python. */
    if (process_of(blame, thread)->lost_events &&
        !blame->timeline->catalog->threads.items[thread].name)
        return false;
    return process_of(blame, thread)->python_support == PYTHON_SUPPORTED &&
           (!notes->runs_python || notes->borrowed_stack);
}

static bool is_sampled(const struct blame *blame, uint32_t thread) {
    const struct process *process = process_of(blame, thread);
    return process->python_support == PYTHON_SUPPORTED && !process->sampling_denied &&
           !blame_is_frameless(blame, thread);
}

uint32_t blame_book(struct blame *blame, struct charge_set *set, const struct account *account,
                    struct amount amount, uint32_t thread, int64_t from, int64_t to) {
    uint32_t pool = accounts_find(blame->accounts, account);
    charge_set_add(set, pool, amount);
    if (!thread || (account->stack && !is_between_calls(account->activity)))
        return pool;
    const struct lane *lane = lane_of(blame, thread);
    for (size_t i = lane_first_sample(lane, from);
         i < lane->samples.count && lane->samples.items[i].time < to; i++) {
        struct account sample = {
            .role = ROLE_SAMPLE, .stack = lane->samples.items[i].stack, .pool = pool};
        charge_set_add(set, accounts_find(blame->accounts, &sample), (struct amount){.count = 1});
    }
    return pool;
}

/* Completes the account from the link. */
static void link_book(const struct link *link, struct account *account, struct amount amount,
                      int64_t from, int64_t to) {
    account->role = link->role;
    account->flags |= link->flags | (is_sampled(link->blame, link->thread) ? ACCOUNT_SAMPLED : 0);
    if (is_imported(link->blame))
        account->flags |= ACCOUNT_IMPORTED | (link->gap->is_long ? ACCOUNT_IN_LONG_GAP : 0);
    account->via = link->via;
    if (link->blame->threads.items[link->thread].exchanges && !call_is_cuda(account->activity))
        account->flags |= ACCOUNT_EXCHANGES;
    account->flags |= link->gap->ends_with_upload ? ACCOUNT_BEFORE_UPLOAD : 0;
    if (link->flags & (ACCOUNT_OTHER_THREAD | ACCOUNT_IN_BACKGROUND))
        account->group = thread_group_of(link->blame->groups, link->thread);
    if (link->role == ROLE_UPSTREAM &&
        thread_groups_is_starting(link->blame->groups, link->thread, from))
        account->flags |= ACCOUNT_STARTING;
    if (link->gap->sync_flags && link->role == ROLE_IDLE) {
        account->flags |=
            account->activity == CALL_SYNC ? ACCOUNT_AFTER_SYNC : link->gap->sync_flags;
        account->sync_stack = link->gap->sync_stack;
    }
    uint32_t id =
        blame_book(link->blame, link->gap->set, account,
                   (struct amount){to - from, amount.count, amount.bytes}, link->thread, from, to);
    if (link->gap->pieces)
        VEC_PUSH(link->gap->pieces, (struct piece){from, to, id, 0});
}

/* Passes the time on to what another thread was doing. */
static void link_follow(const struct link *link, uint32_t thread, int64_t from, int64_t to) {
    if (link->blame->observe && !link->gap->pieces)
        link->blame->observe(link->blame->context,
                             &(struct hand_over){from, to, link->thread, thread, link->depth});
    struct link next = *link;
    next.thread = thread;
    next.depth++;
    walk(&next, from, to);
}

static bool follow_lock_holder(const struct link *link, const struct call *wait, int64_t from,
                               int64_t to) {
    uint32_t holder = lock_find_holder(link, wait, from, to);
    if (!holder)
        return false;
    struct link next = *link;
    next.flags |= ACCOUNT_OTHER_THREAD | ACCOUNT_HOLDS_LOCK;
    next.via = link->via ? link->via : wait->stack;
    link_follow(&next, holder, from, to);
    return true;
}

/* Returns where the part that the thread keeps begins. */
static int64_t follow_inferred(const struct link *link, uint32_t stack, bool is_pause, int64_t from,
                               int64_t to) {
    struct inferred_wait wait = scopes_infer_wait(link, stack, is_pause, from, to);
    if (wait.thread) {
        struct link next = *link;
        next.via = wait.via;
        next.flags |= wait.flags;
        link_follow(&next, wait.thread, from, wait.end);
    }
    return wait.end;
}

/* In an imported trace, books time between two calls. `bounds` describes those. */
static void book_scopes(const struct link *link, struct account bounds, size_t next_call,
                        int64_t from, int64_t to) {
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
        from = follow_inferred(link, account.stack, bounds.length > UNDER_1_MS, from, until);
        if (from < until)
            link_book(link, &account, (struct amount){0}, from, until);
        from = until;
    }
}

/* Books as much of an imported call as was a hand-over. Returns where the rest begins. */
static int64_t book_imported_wait(const struct link *link, const struct call *call, int64_t from,
                                  int64_t to) {
    uint32_t stack = scopes_stack_at(link->blame, link->thread, from);
    if (call->kind == CALL_WAIT)
        from = follow_inferred(link, stack, true, from, to);
    /* A thread still in its call when the work was submitted cannot have been what held that up. */
    bool is_bystander = link->depth && call->end > link->gap->submitted;
    if (from == to || !(is_bystander || (call->kind == CALL_WAIT && !link->gap->is_long)))
        return from;
    struct account account = {
        .activity = ACTIVITY_IN_SCOPE, .length = length_class(to - from), .stack = stack};
    link_book(link, &account, (struct amount){0}, from, to);
    return to;
}

/* Some runtimes hand work to their launching thread through raw futexes, which no hook sees. */
static uint32_t find_unseen_master(const struct link *link) {
    const struct blame *blame = link->blame;
    if (link->depth || !blame_is_frameless(blame, link->thread) ||
        blame->threads.items[link->thread].borrowed_stack)
        return 0;
    return main_thread_of(blame, link->thread);
}

/* The first thing that a Python thread does is to wake the one that started it, and before that it
 * did not exist. Its starter is not on record, but is most often the main thread. */
static uint32_t find_starter(const struct link *link, const struct call *before,
                             const struct call *after) {
    bool is_unborn = !before->end && after && after->kind == CALL_WAKE &&
                     link->blame->threads.items[link->thread].runs_python;
    return is_unborn && !link->depth ? main_thread_of(link->blame, link->thread) : 0;
}

/* The line that writes may first read a value back. */
static bool could_format_log(const struct link *link, size_t index, int64_t length) {
    const struct lane *lane = lane_of(link->blame, link->thread);
    size_t limit = MIN(index + READ_BACK_CALLS + 1, lane->calls.count);
    while (index < limit && (lane->calls.items[index].kind == CALL_COPY ||
                             lane->calls.items[index].kind == CALL_SYNC))
        index++;
    return index < limit && lane->calls.items[index].kind == CALL_WRITE &&
           (uint64_t)length / FORMATTING_PER_BYTE < lane->calls.items[index].bytes &&
           io_use_in_lane(link->blame->uses, lane, index) == USE_WRITE_LOG;
}

/* `index` is that of the call after the interval. */
static void book_between(const struct link *link, size_t index, int64_t from, int64_t to) {
    const struct lane *lane = lane_of(link->blame, link->thread);
    const struct call *before = lane_call_before(lane, index);
    const struct call *after = index < lane->calls.count ? &lane->calls.items[index] : NULL;
    int64_t length = (after ? after->start : to) - (before->end ? before->end : from);
    struct account account = {
        .activity = ACTIVITY_BETWEEN_CALLS,
        .length = length_class(length),
        .stack = before->stack,
        .next_stack = after ? after->stack : 0,
    };
    uint32_t master = account.length > UNDER_1_MS ? find_unseen_master(link) : 0;
    master = master ? master : find_starter(link, before, after);
    if (master && master != link->thread) {
        link_follow(link, master, from, to);
        return;
    }
    if (index && after && call_uses_descriptor(before->kind) && call_uses_descriptor(after->kind)) {
        enum io_use use = io_use_in_lane(link->blame->uses, lane, index - 1);
        if (use == io_use_in_lane(link->blame->uses, lane, index))
            account.use = (uint8_t)use;
        if (before->kind == CALL_OPEN && before->target == after->target)
            account.flags = ACCOUNT_PREPARES;
    }
    if (after && after->work_kind == WORK_UPLOAD &&
        io_use_follows_samples(link->blame->uses, lane, index)) {
        account.use = USE_READ_DATA;
        account.flags = ACCOUNT_PREPARES;
    }
    if (could_format_log(link, index, length))
        account.flags |= ACCOUNT_BEFORE_LOG;
    if (is_imported(link->blame))
        book_scopes(link, account, index, from, to);
    else
        link_book(link, &account, (struct amount){0}, from, to);
}

static bool is_wait(const struct call *call) {
    return call->kind == CALL_WAIT || call->kind == CALL_POLL || call->kind == CALL_READ;
}

/* For evidence only, where no waker is recorded. A loader, or its pinning thread, waits on sockets
 * that it opened to the worker that just woke it, and a worker's helper threads wait for the
 * interpreter lock. */
static uint32_t guess_supplier(const struct link *link, const struct call *call) {
    const struct stack_roles *waiter = stack_roles_of(link->blame->roles, call->stack);
    if (link->role == ROLE_UPSTREAM && !waiter->relays)
        return call->kind == CALL_INTERPRETER_LOCK ? main_thread_of(link->blame, link->thread) : 0;
    bool loads = waiter->purpose == CAUSE_DATA_LOADING;
    bool on_socket =
        link->blame->timeline->catalog->targets.items[call->target].kind == TARGET_SOCKET;
    return loads && on_socket ? link->blame->threads.items[link->thread].supplier : 0;
}

/* Hands as much of a wait as it can to the waker, and returns where the rest begins. A waiter whose
 * own purpose is known keeps all of it: those beyond only supply evidence. */
static int64_t follow_waker(const struct link *link, const struct call *call, int64_t from,
                            int64_t to) {
    struct blame *blame = link->blame;
    const struct wake *wake = is_wait(call) ? timeline_find_waker(blame->timeline, call) : NULL;
    if (wake && process_of(blame, wake->thread) != process_of(blame, link->thread))
        blame->threads.items[link->thread].supplier = main_thread_of(blame, wake->thread);
    uint32_t waker = wake ? wake->thread : guess_supplier(link, call);
    int64_t woken = wake ? MIN(wake->start, to) : to;
    if (!waker || waker == link->thread || woken <= from || link->depth >= CHAIN_LENGTH_MAX)
        return from;
    const struct stack_roles *waiter = stack_roles_of(blame->roles, call->stack);
    bool keeps_it = waiter->purpose && link->role == ROLE_IDLE;
    struct link next = *link;
    if (keeps_it)
        next.role = ROLE_UPSTREAM;
    if (waiter->site || waiter->is_python)
        next.via = call->stack;
    if (waiter->is_python || process_of(blame, link->thread)->python_support != PYTHON_SUPPORTED)
        next.flags |= ACCOUNT_OTHER_THREAD;
    uint16_t group = thread_group_of(blame->groups, waker);
    if (group && waiter->in_queue && link->gap->ends_with_upload)
        blame->groups->list.items[group].deliveries++;
    if (!keeps_it || (waiter->purpose == CAUSE_DATA_LOADING && !link->gap->pieces))
        link_follow(&next, waker, from, woken);
    return keeps_it ? from : woken;
}

static bool is_read_back(const struct call *call) {
    return call->kind == CALL_SYNC ||
           (call->kind == CALL_COPY && call->work_kind == WORK_DOWNLOAD &&
            call->bytes <= SMALL_COPY_BYTES);
}

/* A framework's blocking copy is an asynchronous one, with a sync straight after. */
static bool ends_upload(const struct call *before, const struct call *call) {
    return call->kind == CALL_SYNC && before->work_kind == WORK_UPLOAD &&
           call->start - before->end < BLOCKED_CALL;
}

/* Besides a read-back, a launch blocks once that GPU's queue is full. The replay's pieces are not
 * of gaps. */
static bool waits_for_other_gpu(const struct link *link, const struct call *call, int64_t from,
                                int64_t to) {
    const struct blame *blame = link->blame;
    bool blocks = is_read_back(call) || (call->kind == CALL_LAUNCH && to - from >= BLOCKED_CALL);
    return blocks && !link->gap->pieces &&
           other_gpus_fill(&blame->other_gpus,
                           blame->timeline->catalog->threads.items[call->thread].process, from, to);
}

static uint8_t piece_flags(const struct blame *blame, const struct call *before,
                           const struct call *call) {
    if (call->kind == CALL_LAUNCH)
        return PIECE_LAUNCHES;
    const char *name = catalog_text(blame->timeline->catalog, call->name);
    if (call->kind == CALL_ALLOCATE && contains(name, "Free") && !contains(name, "Async"))
        return PIECE_WAITS;
    if (call->kind != CALL_SYNC)
        return call_is_cuda(call->kind) && call->end - call->start >= BLOCKED_CALL ? PIECE_MAY_WAIT
                                                                                   : 0;
    const struct stack_roles *roles = stack_roles_of(blame->roles, call->stack);
    bool ends_download = before->work_kind == WORK_DOWNLOAD && before->bytes > SMALL_COPY_BYTES;
    if (ends_download || roles->shapes || (call->flags & CALL_SHAPES))
        return PIECE_WAITS | PIECE_NEEDED;
    bool decides = !ends_upload(before, call) && (roles->decides || (call->flags & CALL_DECIDES));
    return PIECE_WAITS | (decides ? PIECE_DECIDES : 0);
}

/* Most calls in gaps are launches, which wait for nobody and have no target. */
static void book_launch(const struct link *link, const struct call *call, int64_t from,
                        int64_t to) {
    struct account account = {.activity = CALL_LAUNCH,
                              .length = length_class(call->end - call->start),
                              .work_kind = call->work_kind,
                              .stack = call->stack};
    account.flags = waits_for_other_gpu(link, call, from, to) ? ACCOUNT_OTHER_GPU : 0;
    link_book(link, &account,
              (struct amount){0, to == call->end, to == call->end ? call->bytes : 0}, from, to);
}

static void book_call(const struct link *link, size_t index, int64_t from, int64_t to) {
    const struct lane *lane = lane_of(link->blame, link->thread);
    const struct call *call = &lane->calls.items[index];
    if (call->kind == CALL_LAUNCH && !link->gap->pieces && link->role == ROLE_IDLE &&
        !is_imported(link->blame)) {
        book_launch(link, call, from, to);
        return;
    }
    if (follow_lock_holder(link, call, from, to))
        return;
    int64_t rest = is_imported(link->blame) ? book_imported_wait(link, call, from, to)
                                            : follow_waker(link, call, from, to);
    struct account account = {
        .activity = call->kind,
        .length = length_class(rest > from ? to - rest : call->end - call->start),
        .work_kind = call->work_kind,
        .use = (uint8_t)io_use_in_lane(link->blame->uses, lane, index),
        .stack = call->stack,
    };
    if (call->kind == CALL_COPY && call->bytes <= SMALL_COPY_BYTES)
        account.flags = ACCOUNT_SMALL_COPY;
    if (ends_upload(lane_call_before(lane, index), call))
        account.flags = ACCOUNT_AFTER_UPLOAD;
    if (waits_for_other_gpu(link, call, from, to))
        account.flags |= ACCOUNT_OTHER_GPU;
    const struct target *target = &link->blame->timeline->catalog->targets.items[call->target];
    account.flags |= target->kind == TARGET_SOCKET ? ACCOUNT_ON_SOCKET : 0;
    if (account.use == USE_READ_DATA || account.use == USE_WRITE_STATE)
        account.place = target->folder;
    else if (account.use == USE_WRITE_LOG)
        account.place = target->path;
    bool ends_here = to == call->end;
    if (rest < to)
        link_book(link, &account,
                  ends_here ? (struct amount){0, call->count, call->bytes} : (struct amount){0},
                  rest, to);
    if (link->gap->pieces && rest < to && (ends_here || call->kind == CALL_LAUNCH))
        VEC_LAST(link->gap->pieces)->flags =
            piece_flags(link->blame, lane_call_before(lane, index), call);
    if (!link->gap->pieces && ends_here && is_read_back(call) && link->role == ROLE_IDLE &&
        !(link->flags & ACCOUNT_OTHER_THREAD)) {
        link->gap->sync_flags = ACCOUNT_AFTER_SYNC | (account.flags & ACCOUNT_AFTER_UPLOAD);
        link->gap->sync_stack = call->stack;
    }
}

static void walk(const struct link *link, int64_t from, int64_t to) {
    const struct lane *lane = lane_of(link->blame, link->thread);
    for (size_t index = lane_first_call(lane, from); from < to;) {
        const struct call *call = index < lane->calls.count ? &lane->calls.items[index] : NULL;
        int64_t until = 0;
        if (call && call->start <= from) {
            until = MIN(call->end, to);
            book_call(link, index++, from, until);
        } else {
            until = call ? MIN(call->start, to) : to;
            book_between(link, index, from, until);
        }
        from = until;
    }
}

/* In an imported trace, the stack of the thread that autograd's is working for; else 0. */
static uint32_t blame_lender(const struct blame *blame, uint32_t thread, int64_t time) {
    return is_imported(blame) ? scopes_borrowed_stack(blame, thread, time) : 0;
}

/* What the main thread was last seen in. A thread that exchanges serves any line, and often gets
 * its work from autograd's, so the one that it borrowed says little. */
static uint32_t find_client_stack(const struct blame *blame, uint32_t thread, int64_t time) {
    const struct lane *lane = lane_of(blame, main_thread_of(blame, thread));
    size_t index = lane_first_call(lane, time);
    return index < lane->calls.count && lane->calls.items[index].start <= time
               ? lane->calls.items[index].stack
               : 0;
}

void blame_thread(struct blame *blame, struct gap_charges *gap, uint32_t thread, int64_t from,
                  int64_t to) {
    uint32_t via = blame_lender(blame, thread, to);
    if (!via && blame->threads.items[thread].exchanges)
        via = find_client_stack(blame, thread, from + (to - from) / 2);
    via = via ? via : blame->threads.items[thread].borrowed_stack;
    gap->submitted = to;
    uint32_t flags = is_background(blame, thread) ? ACCOUNT_IN_BACKGROUND : 0;
    walk(&(struct link){blame, gap, thread, via, ROLE_IDLE, flags, 0}, from, to);
}

/* Autograd's thread runs Python now and then, for hooks, so each wait is judged by its stack. */
static void borrow_stack(struct blame *blame, const struct call *wait) {
    if (process_of(blame, wait->thread)->python_support != PYTHON_SUPPORTED ||
        wait->thread == main_thread_of(blame, wait->thread) ||
        stack_roles_of(blame->roles, wait->stack)->is_python)
        return;
    const struct wake *wake = timeline_find_waker(blame->timeline, wait);
    if (wake && stack_roles_of(blame->roles, wake->stack)->is_python)
        blame->threads.items[wait->thread].borrowed_stack = wake->stack;
}

struct review blame_review(struct blame *blame, struct charge_set *set,
                           const struct submission *submission) {
    struct thread_notes *notes = &blame->threads.items[submission->thread];
    const struct lane *lane = lane_of(blame, submission->thread);
    struct review review = {0};
    for (size_t i = lane_first_call(lane, notes->reviewed_until);
         i < lane->calls.count && lane->calls.items[i].end <= submission->start; i++) {
        const struct call *call = &lane->calls.items[i];
        int64_t duration = call->end - call->start;
        review.saw_sync |= call->kind == CALL_SYNC;
        review.blocked_ns += call_blocked_ns(call);
        if (call->kind == CALL_WAIT)
            borrow_stack(blame, call);
        if (call->kind <= CALL_SYNC && duration >= BLOCKED_CALL) {
            struct account account = {
                .role = ROLE_BLOCKED, .activity = call->kind, .stack = call->stack};
            blame_book(blame, set, &account, (struct amount){duration, 1, 0}, call->thread,
                       call->start, call->end);
        }
    }
    notes->reviewed_until = MAX(notes->reviewed_until, submission->start);
    return review;
}

uint32_t blame_submission_stack(const struct blame *blame, const struct submission *submission) {
    const struct stack_roles *own = stack_roles_of(blame->roles, submission->stack);
    uint32_t borrowed = blame->threads.items[submission->thread].borrowed_stack;
    return borrowed && !own->is_python && !own->site ? borrowed : submission->stack;
}

void blame_describe_work(struct account *account, const struct blame *blame,
                         const struct work *work, uint8_t activity) {
    *account = (struct account){
        .role = ROLE_IDLE,
        .activity = activity,
        .flags = transfer_flags(work),
        .work_kind = work->kind,
        .stack = blame_submission_stack(blame, &work->submission),
        .via = blame_lender(blame, work->submission.thread, work->submission.start)};
}

void blame_free(struct blame *blame) {
    other_gpus_free(&blame->other_gpus);
    VEC_FREE(&blame->threads);
    VEC_FREE(&blame->main_threads);
    VEC_FREE(&blame->hooked_launches);
    VEC_FREE(&blame->assistants);
    VEC_FREE(&blame->background);
}
