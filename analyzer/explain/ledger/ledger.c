#include "explain/ledger/ledger.h"

#include "explain/ledger/between_windows.h"
#include "explain/ledger/own_delay.h"
#include "explain/steps/step_scaling.h"

/* Work that follows on within this was queued, and nothing can have run unseen in between. */
#define QUEUED_GAP_MAX (20 * MICROSECOND)

static void book_idle(struct ledger *ledger, struct account *account, int64_t from, int64_t to) {
    account->role = ROLE_IDLE;
    if (from < to)
        charge_set_add(&ledger->idle, accounts_find(ledger->blame->accounts, account),
                       (struct amount){.ns = to - from});
}

/* When, in a gap, work may have run whose record is missing. */
static int64_t find_hole(const struct ledger *ledger, const struct work *work, int64_t from) {
    const struct timeline *timeline = ledger->blame->timeline;
    uint32_t process = timeline->catalog->streams.items[work->stream].process;
    int64_t start =
        timeline_first_orphan(timeline, process, ledger->last_submission,
                              work->submission.thread ? work->submission.start : work->start);
    VEC_EACH (hole, &timeline->holes)
        if (hole->process == process && hole->end > from)
            start = MIN(start, hole->start);
    return MIN(MAX(start, from), work->start);
}

/* Work that had no record yet when the events around it were dropped cannot be placed. */
static int64_t book_forgotten(struct ledger *ledger, int64_t until) {
    int64_t from = books_first_open(ledger);
    int64_t to = MIN(until, ledger->forgotten_until);
    book_idle(ledger, &(struct account){.activity = ACTIVITY_HOLE}, from, to);
    return MAX(from, to);
}

/* The launch comes last in a gap, so its delay is taken from the end. */
static void book_own_delay(struct ledger *ledger) {
    struct accounts *accounts = ledger->blame->accounts;
    for (size_t i = ledger->idle.charges.count; ledger->delay_ns && i--;) {
        struct charge charge = ledger->idle.charges.items[i];
        const struct account *account = &accounts->list.items[charge.account];
        if (account->role != ROLE_IDLE || account->activity == ACTIVITY_HOLE)
            continue;
        VEC_EXTEND(&ledger->own_accounts, (size_t)charge.account + 1);
        uint32_t *own = &ledger->own_accounts.items[charge.account];
        if (!*own)
            *own = 1 + accounts_find(accounts,
                                     &(struct account){.role = ROLE_OWN, .pool = charge.account});
        int64_t ns = MIN(ledger->delay_ns, charge.amount.ns);
        steps_charge_one(&ledger->steps, *own - 1, (struct amount){.ns = ns});
        ledger->delay_ns -= ns;
    }
}

static void book_gap(struct ledger *ledger, const struct work *work) {
    int64_t from = book_forgotten(ledger, work->start);
    int64_t known_until = find_hole(ledger, work, from);
    const struct submission *submission = &work->submission;
    int64_t submitted = submission->thread ? MIN(MAX(submission->end, from), known_until) : from;
    ledger->gap.set = &ledger->idle;
    ledger->gap.is_long = work->start - from >= DISPATCH_GAP_MAX;
    ledger->gap.ends_with_upload = work->kind == WORK_UPLOAD;
    if (from < submitted)
        blame_thread(ledger->blame, &ledger->gap, submission->thread, from, submitted);
    /* Where launches are on record, work without one was submitted before the record began. */
    bool was_queued = submission->thread || ledger->launches_are_recorded;
    struct account latency = {.activity = was_queued ? ACTIVITY_QUEUED : ACTIVITY_UNEXPLAINED};
    const struct work *hand_over =
        other_gpus_hand_over(&ledger->blame->other_gpus, ledger->process, work, submitted);
    if (hand_over && submission->thread && hand_over->submission.thread) {
        blame_describe_work(&latency, ledger->blame, hand_over, ACTIVITY_LATENCY);
        latency.flags = ACCOUNT_OTHER_GPU;
    } else if (submission->thread && work->start - submitted <= LATENCY_MAX) {
        blame_describe_work(&latency, ledger->blame, work, ACTIVITY_LATENCY);
        latency.flags |= ledger->gap.sync_flags;
        latency.sync_stack = ledger->gap.sync_stack;
    }
    book_idle(ledger, &latency, submitted, known_until);
    book_idle(ledger, &(struct account){.activity = ACTIVITY_HOLE}, known_until, work->start);
    if (work->start - ledger->booked_until >= LONG_GAP_MIN)
        long_gaps_add(&ledger->long_gaps, ledger->booked_until, work->start, &ledger->idle);
    if (submission->end + PROMPT_START >= from)
        book_own_delay(ledger);
    books_commit_gap(ledger, work->start);
}

/* A copy held things up if its thread was blocked on it, or if the next work was queued behind. */
static bool is_awaited(const struct ledger *ledger, const struct work *copy,
                       const struct work *next) {
    if (!copy->submission.thread || !next || next->submission.start < copy->end)
        return true;
    const struct lane *lane = &ledger->blame->timeline->lanes.items[copy->submission.thread];
    int64_t midway = copy->start + (copy->end - copy->start) / 2;
    size_t index = lane_first_call(lane, midway);
    const struct call *call = index < lane->calls.count ? &lane->calls.items[index] : NULL;
    return copy->submission.end > midway || (call && call->start < copy->end &&
                                             (call->kind == CALL_SYNC || call->kind == CALL_COPY));
}

static uint32_t find_work_account(const struct ledger *ledger, const struct work *work,
                                  uint32_t flags) {
    return accounts_find(
        ledger->blame->accounts,
        &(struct account){.role = ROLE_WORK, .flags = flags, .work_kind = work->kind});
}

static const struct known_kernel *know_kernel(struct ledger *ledger, const struct work *work) {
    VEC_EXTEND(&ledger->kernels, (size_t)work->name + 1);
    struct known_kernel *known = &ledger->kernels.items[work->name];
    if (!known->account) {
        known->operation = (uint8_t)collective_operation(
            catalog_text(ledger->blame->timeline->catalog, work->name));
        known->account =
            1 + find_work_account(ledger, work, known->operation ? ACCOUNT_COLLECTIVE : 0);
    }
    return known;
}

static void count_work(struct ledger *ledger, const struct work *work) {
    bool is_kernel = work->kind == WORK_KERNEL;
    uint32_t account = is_kernel ? know_kernel(ledger, work)->account - 1
                                 : find_work_account(ledger, work, transfer_flags(work));
    steps_charge_one(&ledger->steps, account,
                     (struct amount){work->end - work->start, 1, is_kernel ? 0 : work->size});
}

/* The one that ends last stays last. */
static void log_collective(struct ledger *ledger, const struct work *work, uint8_t operation) {
    collective_list *log = &ledger->collectives;
    if (log->count >= 2 * (size_t)COLLECTIVES_KEPT)
        collectives_trim(log);
    struct collective added = {work->start, work->end, 0, operation};
    struct collective last = added;
    if (log->count && VEC_LAST(log)->end > added.end) {
        last = *VEC_LAST(log);
        *VEC_LAST(log) = added;
    }
    VEC_PUSH(log, last);
}

static void book_lead(struct ledger *ledger, const struct submission *first) {
    const struct trace_ranges *ranges = ledger->marking.ranges;
    const struct trace_range *step = trace_ranges_find(ranges, &ranges->steps, first);
    if (!step || ranges->steps.count > 1)
        return;
    struct charge_set lead = {0};
    blame_thread(ledger->blame, &(struct gap_charges){.set = &lead, .is_long = true}, first->thread,
                 step->start, first->start);
    totals_from_charges(&ledger->lead, &lead);
    charge_set_free(&lead);
}

void ledger_resume(struct ledger *ledger, const struct digest *earlier) {
    ledger->started = true;
    ledger->process = earlier->process;
    ledger->last_thread = earlier->thread;
    ledger->forgotten_until =
        earlier->is_cut ? ledger->blame->timeline->catalog->history.detail_start : 0;
    int64_t time = MAX(earlier->end, earlier->open_gap.end);
    ledger->resumed_at = ledger->window_start = time;
    ledger->booked_until = ledger->last_submission = time;
    ledger->busy_until = ledger->computes_until = time;
    steps_resume(&ledger->steps, earlier);
}

/* The rest of the gap is the end of one cell and the start of the next, so in no step either. */
static void skip_to_cell(struct ledger *ledger, int64_t time) {
    books_add_activity(ledger, time);
    steps_break(&ledger->steps);
    ledger->breaks++;
    ledger->marking.cell_optimizer = 0;
    ledger->marking.in_optimizer = false;
    ledger->edge_ns = 0;
    books_leave_out_gap(ledger, time);
}

static void lose_sight(struct ledger *ledger, int64_t time) {
    books_add_activity(ledger, time);
    if (ledger->is_blind)
        return;
    int64_t lost_at = timeline_lost_sight(ledger->blame->timeline, ledger->device,
                                          MIN(ledger->last_submission, ledger->booked_until), time);
    ledger->edge_ns = MAX(MIN(lost_at, time) - ledger->booked_until, 0);
    ledger->is_blind = true;
    ledger->breaks++;
    between_begin(ledger, lost_at);
}

/* Work launched unseen may run long after, so its launch counts as much as its device time. */
static bool may_follow_unseen(const struct ledger *ledger, int64_t submitted, int64_t start) {
    const struct timeline *timeline = ledger->blame->timeline;
    if (ledger->is_blind || !timeline->unseen.count)
        return ledger->is_blind;
    bool follows_on = start - ledger_active_until(ledger) < QUEUED_GAP_MAX;
    return END_OF_TIME > timeline_lost_sight(timeline, ledger->device,
                                             MIN(ledger->last_submission, ledger->booked_until),
                                             follows_on ? submitted : start);
}

void ledger_pass_unseen(struct ledger *ledger, int64_t time) {
    time = books_limit(ledger, time);
    if (!ledger->started || ledger->is_closed ||
        time - ledger_active_until(ledger) < QUEUED_GAP_MAX || !may_follow_unseen(ledger, 0, time))
        return;
    lose_sight(ledger, time);
    if (between_pass(ledger, time))
        return;
    books_leave_out_gap(ledger, time);
    ledger->gap_booked_until = ledger->booked_until;
}

void ledger_end_unseen(struct ledger *ledger, int64_t time, int64_t metered_until) {
    const struct timeline *timeline = ledger->blame->timeline;
    time = MIN(time, timeline->latest);
    if (timeline->has_bursts && timeline_between_windows(timeline, ledger->process, time))
        ledger_pass_unseen(ledger, time);
    else if (timeline->bursts.count)
        ledger_pass_unseen(ledger, MIN(time, VEC_LAST(&timeline->bursts)->end + 1));
    between_finish(ledger, books_limit(ledger, time), metered_until);
}

static void note_activity(struct ledger *ledger, const struct work *work, const struct work *next) {
    if (!is_transfer(work->kind)) {
        ledger->busy_until = MAX(ledger->busy_until, work->end);
        uint8_t operation = work->kind == WORK_KERNEL ? know_kernel(ledger, work)->operation : 0;
        if (operation)
            log_collective(ledger, work, operation);
        else
            ledger->computes_until = MAX(ledger->computes_until, work->end);
    } else if (work->end > ledger->copy.end) {
        ledger->copy = *work;
        blame_describe_work(&ledger->copy_account, ledger->blame, work, ACTIVITY_COPY_IN_FLIGHT);
        ledger->copy_account.flags |= is_awaited(ledger, work, next) ? 0 : ACCOUNT_NOT_AWAITED;
    }
    uint32_t thread = work->submission.thread;
    ledger->last_submission = MAX(ledger->last_submission, work->submission.start);
    if (thread && thread != ledger->last_thread && !blame_is_frameless(ledger->blame, thread))
        ledger->last_thread = thread;
    if (thread == ledger->last_thread && work->kind == WORK_KERNEL)
        ledger->last_launcher = thread;
}

/* A graph's work has one launch. With a full queue, launches wait too briefly to be told by. */
static void add_own_delay(struct ledger *ledger, const struct work *work, int64_t blocked_ns) {
    bool is_new = work->submission.thread && work->submission.start != ledger->last_submission;
    ledger->delay_ns = MIN(MAX(ledger->delay_ns - blocked_ns, 0) + (is_new ? LAUNCH_COST_USUAL : 0),
                           (int64_t)QUEUE_DEPTH * LAUNCH_COST_USUAL);
}

static void book_work(struct ledger *ledger, const struct work *work, const struct work *next) {
    ledger->process = ledger->blame->timeline->catalog->streams.items[work->stream].process;
    if (!(work->flags & WORK_ESTIMATED)) {
        ledger->has_measured_work = true;
    } else if (!ledger->estimated_from) {
        ledger->estimated_from = MAX(work->start, 1);
        ledger->steps.keys_have_changed = ledger->has_measured_work;
    }
    struct review review = work->submission.thread
                               ? blame_review(ledger->blame, &ledger->other, &work->submission)
                               : (struct review){0};
    bool is_recorded =
        !catalog_is_imported(ledger->blame->timeline->catalog) && !(work->flags & WORK_ESTIMATED);
    if (is_recorded)
        add_own_delay(ledger, work, review.blocked_ns);
    books_add_activity(ledger, work->start);
    if (work->start > ledger->booked_until)
        book_gap(ledger, work);
    steps_charge(&ledger->steps, &ledger->other);
    marking_add(&ledger->marking, &ledger->steps, ledger->blame, work, review.saw_sync);
    if (is_recorded)
        watch_add(ledger, work);
    count_work(ledger, work);
    note_activity(ledger, work, next);
}

/* The work is in the history already, but sets the scene for what follows. */
static void catch_up(struct ledger *ledger, const struct work *work, const struct work *next) {
    if (work->submission.thread)
        blame_review(ledger->blame, &ledger->other, &work->submission);
    ledger->other.charges.count = 0;
    marking_follow(&ledger->marking, ledger->blame, work);
    note_activity(ledger, work, next);
}

/* The work is left for a later analysis, but it shows that the time before it was a gap. */
static void close_before(struct ledger *ledger, struct work work) {
    bool is_unseen = may_follow_unseen(ledger, work.submission.start, work.start);
    work.start = MAX(books_limit(ledger, work.start), books_first_open(ledger));
    if (is_unseen) {
        lose_sight(ledger, work.start);
        between_pass(ledger, work.start);
        between_finish(ledger, work.start, 0);
        books_leave_out_gap(ledger, work.start);
    } else if (books_begins_cell(ledger, &work.submission)) {
        skip_to_cell(ledger, work.start);
    }
    books_add_activity(ledger, work.start);
    if (work.start > ledger->booked_until)
        book_gap(ledger, &work);
    ledger->is_closed = true;
}

enum sequel ledger_add(struct ledger *ledger, const struct work *work, const struct work *next) {
    int64_t closes_at = ledger->blame->timeline->closes_at;
    if (closes_at && work->start >= closes_at) {
        if (ledger->started && !ledger->is_closed)
            close_before(ledger, *work);
        return FOLLOWS_ON;
    }
    if (work->start < ledger->resumed_at) {
        catch_up(ledger, work, next);
        return FOLLOWS_ON;
    }
    if (!ledger->started) {
        ledger->started = true;
        ledger->window_start = ledger->booked_until = work->start;
        ledger->last_submission = work->submission.start;
        book_lead(ledger, &work->submission);
    }
    if (between_has_counted(ledger, work))
        return IS_PASSED_OVER;
    bool follows_unseen = may_follow_unseen(ledger, work->submission.start, work->start);
    if (follows_unseen) {
        lose_sight(ledger, work->start);
        /* Kernels that were launched unseen may still be running beside a copy. */
        if (is_transfer(work->kind) && ledger->untraced.is_open)
            return IS_PASSED_OVER;
        between_end(ledger, work);
    }
    bool follows_rest = books_begins_cell(ledger, &work->submission);
    if (follows_rest)
        skip_to_cell(ledger, work->start);
    if (follows_unseen) {
        books_leave_out_gap(ledger, work->start);
        if (is_transfer(work->kind))
            return IS_PASSED_OVER;
        ledger->is_blind = false;
        ledger->delay_ns = 0;
        steps_add_edge(&ledger->steps, ledger->edge_ns);
        steps_open_window(&ledger->steps, work->start);
        ledger->last_submission = work->submission.start ? work->submission.start : work->start;
    }
    if (work->start >= books_first_open(ledger)) {
        book_work(ledger, work, next);
    } else {
        /* Work that arrives after its time has been booked counts from where the books stand. */
        struct work late = *work;
        late.start = books_first_open(ledger);
        late.end = MAX(late.end, late.start);
        book_work(ledger, &late, next);
    }
    return follows_unseen || follows_rest ? FOLLOWS_BREAK : FOLLOWS_ON;
}

/* Past its last call and sample, a thread may be in a call that is recorded only on return. */
static int64_t last_heard_from(const struct lane *lane, int64_t limit) {
    size_t samples = lane_first_sample(lane, limit);
    int64_t call = lane->calls.count ? VEC_LAST(&lane->calls)->end : 0;
    return MIN(limit, MAX(call, samples ? lane->samples.items[samples - 1].time + 1 : 0));
}

void ledger_hold(struct ledger *ledger, int64_t time) {
    const struct timeline *timeline = ledger->blame->timeline;
    if (between_forgets(ledger, books_limit(ledger, time)))
        return;
    bool rests = cells_rested(ledger->shells, ledger->last_thread, ledger->last_submission, time);
    if (ledger->last_thread && !rests)
        time = last_heard_from(&timeline->lanes.items[ledger->last_thread], time);
    time = books_limit(ledger, time);
    if (!ledger->started || ledger->is_closed ||
        time <= MAX(ledger_active_until(ledger), books_first_open(ledger)))
        return;
    if (rests) {
        skip_to_cell(ledger, time);
        ledger->gap_booked_until = time;
        return;
    }
    books_add_activity(ledger, time);
    int64_t from = book_forgotten(ledger, time);
    uint32_t process = timeline->catalog->threads.items[ledger->last_thread].process;
    ledger->gap.set = &ledger->idle;
    if (timeline->holes.count ||
        timeline_first_orphan(timeline, process, ledger->last_submission, time) < time)
        book_idle(ledger, &(struct account){.activity = ACTIVITY_HOLE}, from, time);
    else if (ledger->last_thread)
        blame_thread(ledger->blame, &ledger->gap, ledger->last_thread, from, time);
    else
        book_idle(ledger, &(struct account){.activity = ACTIVITY_UNEXPLAINED}, from, time);
    ledger->gap_booked_until = time;
}

int64_t ledger_needs_from(const struct ledger *ledger) {
    if (!ledger->started || ledger->is_closed)
        return END_OF_TIME;
    return MAX(MIN(ledger->booked_until, ledger->last_submission), ledger->gap_booked_until);
}

void ledger_close(struct ledger *ledger) {
    books_add_activity(ledger, books_limit(ledger, ledger_active_until(ledger)));
    steps_charge(&ledger->steps, &ledger->other);
    marking_close(&ledger->marking, &ledger->steps, ledger_active_until(ledger));
    collectives_trim(&ledger->collectives);
}

void ledger_free(struct ledger *ledger) {
    charge_set_free(&ledger->idle);
    charge_set_free(&ledger->other);
    VEC_FREE(&ledger->lead);
    steps_free(&ledger->steps);
    submissions_free(&ledger->submissions);
    long_gaps_free(&ledger->long_gaps);
    VEC_FREE(&ledger->kernels);
    VEC_FREE(&ledger->own_accounts);
    VEC_FREE(&ledger->watch.usual);
    VEC_FREE(&ledger->collectives);
}
