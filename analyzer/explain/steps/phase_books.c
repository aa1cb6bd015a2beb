#include "explain/steps/phase_books.h"

#include "explain/code/io_use.h"

#define CHANGES_MAX (1U << 16)
#define CALLS_MAX 64U
/* A line with fewer of its launches in a phase than one in so many was put there by mistake. */
#define STRAY_DIVISOR 200U

static uint32_t twin_of(struct phase_books *books, uint32_t id, uint8_t phase) {
    VEC_EXTEND(&books->twins[phase], (size_t)id + 1);
    if (!books->twins[phase].items[id]) {
        struct accounts *accounts = books->visits.accounts;
        struct account twin = accounts->list.items[id];
        twin.phase = phase;
        if (twin.role == ROLE_SAMPLE || twin.role == ROLE_OWN) {
            struct account pool = accounts->list.items[twin.pool];
            pool.phase = phase;
            twin.pool = accounts_find(accounts, &pool);
        }
        books->twins[phase].items[id] = 1 + accounts_find(accounts, &twin);
    }
    return books->twins[phase].items[id] - 1;
}

static void add_one(struct phase_books *books, totals *sum, enum account_role role, uint8_t phase,
                    uint32_t stack) {
    struct account account = {.role = (uint8_t)role, .phase = phase, .stack = stack};
    uint32_t id = accounts_find(books->visits.accounts, &account);
    VEC_EXTEND(sum, (size_t)id + 1);
    sum->items[id].count++;
}

static void vote(struct pass_interval *interval, uint64_t now) {
    uint64_t steps = now - interval->last_pass;
    interval->last_pass = now;
    if (interval->is_broken) {
        interval->is_broken = false;
        return;
    }
    interval->steps = interval->lead ? interval->steps : steps;
    interval->lead = steps == interval->steps ? interval->lead + 1 : interval->lead - 1;
}

static bool begins_pass(struct phase_books *books, totals *sum, uint8_t phase) {
    bool begins = !(books->open_passes >> phase & 1);
    books->open_passes |= 1U << phase;
    if (begins)
        add_one(books, sum, ROLE_PASSES, phase, 0);
    if (begins && books->optimizer_steps)
        vote(&books->intervals[phase], books->optimizer_steps);
    return begins;
}

/* Starts the list afresh, and returns true, if the stack is in it. */
static bool comes_round(stack_ids *seen, uint32_t stack) {
    bool is_repeat = false;
    VEC_EACH (earlier, seen)
        is_repeat |= *earlier == stack;
    if (is_repeat || seen->count == CALLS_MAX)
        seen->count = 0;
    VEC_PUSH(seen, stack);
    return is_repeat;
}

/* Training's own steps are known, so there it is the further micro-batches that are counted. */
static void count_visit(struct phase_books *books, totals *sum, const struct visit *visit) {
    if (visit->kind >= VISIT_MODEL)
        books->open_passes &= visit->phase ? ~(1U << PHASE_CHECKPOINT) : visit->is_sure ? 0 : ~0U;
    books->optimizer_steps += visit->begins_update;
    if (visit->begins_update)
        books->backwards.count = 0;
    /* The last micro-batch may come by another way, but through the same line. */
    uint32_t site = stack_roles_of(books->visits.roles, visit->stack)->site;
    if (visit->kind == VISIT_MODEL && !visit->phase)
        books->forward_site = site;
    if (visit->kind == VISIT_BACKWARD && !visit->phase) {
        if (comes_round(&books->backwards, books->forward_site ? books->forward_site : site))
            add_one(books, sum, ROLE_STEPS, PHASE_TRAINING, 0);
        books->forward_site = 0;
    }
    if (visit->kind != VISIT_MODEL || !visit->phase)
        return;
    bool is_first = begins_pass(books, sum, visit->phase);
    if (is_first)
        books->calls.count = 0;
    if (is_first && books->steps[visit->phase])
        vote(&books->lengths[visit->phase], books->steps[visit->phase]);
    if (comes_round(&books->calls, visit->stack) || is_first) {
        add_one(books, sum, ROLE_STEPS, visit->phase, visit->stack);
        books->steps[visit->phase]++;
    }
}

/* Returns whether the job saved state in them. */
static bool move_charges(struct phase_books *books, struct booking *charges, size_t count,
                         uint8_t work_phase) {
    bool saves = false;
    for (struct booking *booking = charges; booking < charges + count; booking++) {
        const struct account *account = &books->visits.accounts->list.items[booking->account];
        saves |= account->role == ROLE_IDLE &&
                 (account->use == USE_WRITE_STATE ||
                  stack_roles_of(books->visits.roles, account->stack)->purpose == CAUSE_CHECKPOINT);
        bool is_work = account->role == ROLE_BUSY || account->role == ROLE_WORK;
        uint8_t phase = is_work ? work_phase : books->loop_phase;
        if (phase)
            booking->account = twin_of(books, booking->account, phase);
    }
    return saves;
}

static void note_change(struct phase_books *books, struct phase_change change) {
    if (books->changes.count < CHANGES_MAX)
        VEC_PUSH(&books->changes, change);
    else if (!books->changes_until)
        books->changes_until = change.before;
}

void phase_books_open(struct phase_books *books, const struct marker *markers, size_t count) {
    phase_visits_find(&books->visits, markers, count);
    books->next_visit = books->next_marker = 0;
}

void phase_books_enter(struct phase_books *books, const struct marker *marker,
                       struct booking *charges, size_t count, totals *sum) {
    if (!books->visits.roles)
        return;
    const struct visit *visit = NULL;
    uint8_t earlier = books->work_phase;
    size_t index = books->next_marker++;
    if (books->next_visit < books->visits.list.count &&
        books->visits.list.items[books->next_visit].first_marker == index) {
        visit = &books->visits.list.items[books->next_visit++];
        books->loop_phase = visit->kind == VISIT_SAVE ? books->loop_phase : visit->phase;
        books->work_phase = visit->kind == VISIT_SAVE ? PHASE_CHECKPOINT : visit->phase;
    }
    bool saves = count && move_charges(books, charges, count, earlier);
    if (saves)
        begins_pass(books, sum, PHASE_CHECKPOINT);
    if (visit && !visit->goes_on)
        count_visit(books, sum, visit);
    if (!marker)
        return;
    if (!marker->meets_host && books->work_phase != PHASE_CHECKPOINT)
        books->open_passes &= ~(1U << PHASE_CHECKPOINT);
    if (books->work_phase != earlier || (saves && earlier != PHASE_CHECKPOINT))
        note_change(books, (struct phase_change){books->last_time, marker->time, books->work_phase,
                                                 saves || earlier == PHASE_CHECKPOINT});
    books->last_time = marker->time;
    VEC_EXTEND(&books->stacks, (size_t)marker->stack + 1);
    books->stacks.items[marker->stack].counts[books->loop_phase]++;
}

unsigned phase_books_recall(const struct phase_books *books, uint32_t stack) {
    struct launches_by_phase launches =
        stack < books->stacks.count ? books->stacks.items[stack] : (struct launches_by_phase){0};
    uint64_t all = 0;
    for (size_t i = 0; i < COUNT_OF(launches.counts); i++)
        all += launches.counts[i];
    unsigned seen = 0;
    for (size_t i = 0; i < COUNT_OF(launches.counts); i++)
        seen |= (unsigned)(launches.counts[i] * STRAY_DIVISOR > all) << i;
    enum phase_kind phase = phase_of_stack(books->visits.roles, books->visits.accounts, stack);
    phase = phase || seen ? phase : phase_by_name(&books->visits, stack);
    return phase ? 1U << phase : seen;
}

static void break_votes(struct phase_books *books) {
    for (size_t phase = 0; phase < LOOP_PHASES; phase++)
        books->intervals[phase].is_broken = books->lengths[phase].is_broken = true;
}

void phase_books_pass(struct phase_books *books, uint8_t phase, totals *sum) {
    break_votes(books);
    if (phase != PHASE_CHECKPOINT)
        books->open_passes &= phase ? ~(1U << PHASE_CHECKPOINT) : 0;
    if (phase)
        begins_pass(books, sum, phase);
    break_votes(books);
}

void phase_books_pause(struct phase_books *books, uint8_t phase, struct booking *charges,
                       size_t count, totals *sum) {
    uint8_t traced_phase = books->loop_phase;
    books->loop_phase = phase;
    if (move_charges(books, charges, count, phase))
        phase_books_pass(books, PHASE_CHECKPOINT, sum);
    books->loop_phase = traced_phase;
}

void phase_books_free(struct phase_books *books) {
    phase_visits_free(&books->visits);
    VEC_FREE(&books->calls);
    VEC_FREE(&books->backwards);
    for (size_t phase = 0; phase < COUNT_OF(books->twins); phase++)
        VEC_FREE(&books->twins[phase]);
    VEC_FREE(&books->changes);
    VEC_FREE(&books->stacks);
}
