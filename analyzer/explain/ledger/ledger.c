#include "explain/ledger/ledger.h"

/* Work that follows on within this was queued, and nothing can have run unseen in between. */
#define QUEUED_GAP_MAX (20 * MICROSECOND)

static int64_t first_unbooked(const struct ledger *ledger) {
    return MAX(ledger->booked_until, ledger->gap_booked_until);
}

static void book_idle(struct ledger *ledger, struct account *account, int64_t from, int64_t to) {
    account->role = ROLE_IDLE;
    if (from < to)
        charge_set_add(&ledger->idle, accounts_find(ledger->blame->accounts, account),
                       (struct amount){.ns = to - from});
}

static void commit_idle(struct ledger *ledger, int64_t until) {
    if (ledger->observe)
        ledger->observe(ledger->context,
                        &(struct idle_stretch){ledger->device, ledger->booked_until, until,
                                               ledger->idle.charges.items,
                                               ledger->idle.charges.count});
    steps_charge(&ledger->steps, &ledger->idle);
    ledger->gap = (struct gap_charges){0};
    ledger->booked_until = until;
}

/* Of collectives that overlap, the one that ends last gets the time. */
static void book_exchange(struct ledger *ledger, int64_t until) {
    int64_t ns = until - ledger->booked_until;
    struct account account = {.role = ROLE_BUSY, .flags = ACCOUNT_COLLECTIVE};
    steps_charge_one(&ledger->steps, accounts_find(ledger->blame->accounts, &account),
                     (struct amount){.ns = ns});
    struct collective *last = VEC_LAST(&ledger->collectives);
    last->alone_ns = MIN(last->alone_ns + ns, last->end - last->start);
    ledger->booked_until = until;
}

/* Books the time up to `time` in which earlier work was still going on. */
static void book_activity(struct ledger *ledger, int64_t time) {
    int64_t busy_end = MIN(ledger->computes_until, time);
    if (busy_end > ledger->booked_until) {
        if (!ledger->busy_account)
            ledger->busy_account =
                1 + accounts_find(ledger->blame->accounts, &(struct account){.role = ROLE_BUSY});
        steps_charge_one(&ledger->steps, ledger->busy_account - 1,
                         (struct amount){.ns = busy_end - ledger->booked_until});
        ledger->booked_until = busy_end;
    }
    if (MIN(ledger->busy_until, time) > ledger->booked_until)
        book_exchange(ledger, MIN(ledger->busy_until, time));
    int64_t copy_end = MIN(ledger->copy.end, time);
    if (copy_end > ledger->booked_until) {
        /* A thread's samples say where the copy came from only while it is still in the call. */
        const struct submission *call = &ledger->copy.submission;
        blame_book(ledger->blame, &ledger->idle, &ledger->copy_account,
                   (struct amount){.ns = copy_end - ledger->booked_until}, call->thread,
                   ledger->booked_until, MIN(copy_end, call->end));
        commit_idle(ledger, copy_end);
    }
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
    int64_t from = first_unbooked(ledger);
    int64_t to = MIN(until, ledger->forgotten_until);
    book_idle(ledger, &(struct account){.activity = ACTIVITY_HOLE}, from, to);
    return MAX(from, to);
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
    commit_idle(ledger, work->start);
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

static int64_t within_books(const struct ledger *ledger, int64_t time) {
    int64_t closes_at = ledger->blame->timeline->closes_at;
    return closes_at ? MIN(time, closes_at) : time;
}

static void leave_out_gap(struct ledger *ledger, int64_t until) {
    ledger->idle.charges.count = 0;
    ledger->gap = (struct gap_charges){0};
    ledger->unseen_ns += MAX(until - ledger->booked_until, 0);
    ledger->booked_until = MAX(ledger->booked_until, until);
}

/* A thread that trains in the background works on while the kernel waits for cells. One that has
 * given no work before was started by the cell. */
static bool begins_cell(const struct ledger *ledger, const struct submission *submission) {
    if (!ledger->shells->count || !submission->thread)
        return false;
    bool is_new = !ledger->blame->threads.items[submission->thread].reviewed_until;
    int64_t from = ledger->last_submission;
    return cells_rested(ledger->shells, is_new ? ANY_SHELL : submission->thread, from,
                        submission->start) ||
           cells_rested(ledger->shells, ledger->last_thread, from, submission->start);
}

/* The rest of the gap is the end of one cell and the start of the next, so in no step either. */
static void skip_to_cell(struct ledger *ledger, int64_t time) {
    book_activity(ledger, time);
    steps_break(&ledger->steps);
    ledger->marking.cell_optimizer = 0;
    ledger->marking.in_optimizer = false;
    ledger->edge_ns = 0;
    leave_out_gap(ledger, time);
}

static void skip_to(struct ledger *ledger, int64_t time) {
    book_activity(ledger, time);
    if (!ledger->is_blind) {
        steps_break(&ledger->steps);
        int64_t lost_sight =
            timeline_lost_sight(ledger->blame->timeline, ledger->device,
                                MIN(ledger->last_submission, ledger->booked_until), time);
        ledger->edge_ns = MAX(MIN(lost_sight, time) - ledger->booked_until, 0);
    }
    ledger->is_blind = true;
    leave_out_gap(ledger, time);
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
    time = within_books(ledger, time);
    if (!ledger->started || ledger->is_closed ||
        time - ledger_active_until(ledger) < QUEUED_GAP_MAX || !may_follow_unseen(ledger, 0, time))
        return;
    skip_to(ledger, time);
    ledger->gap_booked_until = ledger->booked_until;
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

static void book_work(struct ledger *ledger, const struct work *work, const struct work *next) {
    ledger->process = ledger->blame->timeline->catalog->streams.items[work->stream].process;
    if (!(work->flags & WORK_ESTIMATED)) {
        ledger->has_measured_work = true;
    } else if (!ledger->estimated_from) {
        ledger->estimated_from = MAX(work->start, 1);
        ledger->steps.keys_have_changed = ledger->has_measured_work;
    }
    bool after_sync =
        work->submission.thread && blame_review(ledger->blame, &ledger->other, &work->submission);
    book_activity(ledger, work->start);
    if (work->start > ledger->booked_until)
        book_gap(ledger, work);
    steps_charge(&ledger->steps, &ledger->other);
    marking_add(&ledger->marking, &ledger->steps, ledger->blame, work, after_sync);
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
    work.start = MAX(within_books(ledger, work.start), first_unbooked(ledger));
    if (is_unseen)
        skip_to(ledger, work.start);
    else if (begins_cell(ledger, &work.submission))
        skip_to_cell(ledger, work.start);
    book_activity(ledger, work.start);
    if (work.start > ledger->booked_until)
        book_gap(ledger, &work);
    ledger->is_closed = true;
}

bool ledger_add(struct ledger *ledger, const struct work *work, const struct work *next) {
    int64_t closes_at = ledger->blame->timeline->closes_at;
    if (closes_at && work->start >= closes_at) {
        if (ledger->started && !ledger->is_closed)
            close_before(ledger, *work);
        return false;
    }
    if (work->start < ledger->resumed_at) {
        catch_up(ledger, work, next);
        return false;
    }
    if (!ledger->started) {
        ledger->started = true;
        ledger->window_start = ledger->booked_until = work->start;
        ledger->last_submission = work->submission.start;
        book_lead(ledger, &work->submission);
    }
    bool follows_unseen = may_follow_unseen(ledger, work->submission.start, work->start);
    bool follows_rest = begins_cell(ledger, &work->submission);
    if (follows_rest)
        skip_to_cell(ledger, work->start);
    if (follows_unseen) {
        skip_to(ledger, work->start);
        /* Kernels that were launched unseen may still be running beside a copy. */
        if (is_transfer(work->kind))
            return true;
        ledger->is_blind = false;
        steps_add_edge(&ledger->steps, ledger->edge_ns);
        ledger->last_submission = work->submission.start ? work->submission.start : work->start;
    }
    if (work->start >= first_unbooked(ledger)) {
        book_work(ledger, work, next);
        return follows_unseen || follows_rest;
    }
    /* Work that arrives after its time has been booked counts from where the books stand. */
    struct work late = *work;
    late.start = first_unbooked(ledger);
    late.end = MAX(late.end, late.start);
    book_work(ledger, &late, next);
    return follows_unseen || follows_rest;
}

/* Past its last call and sample, a thread may be in a call that is recorded only on return. */
static int64_t last_heard_from(const struct lane *lane, int64_t limit) {
    size_t samples = lane_first_sample(lane, limit);
    int64_t call = lane->calls.count ? VEC_LAST(&lane->calls)->end : 0;
    return MIN(limit, MAX(call, samples ? lane->samples.items[samples - 1].time + 1 : 0));
}

void ledger_hold(struct ledger *ledger, int64_t time) {
    const struct timeline *timeline = ledger->blame->timeline;
    bool rests = cells_rested(ledger->shells, ledger->last_thread, ledger->last_submission, time);
    if (ledger->last_thread && !rests)
        time = last_heard_from(&timeline->lanes.items[ledger->last_thread], time);
    time = within_books(ledger, time);
    if (!ledger->started || ledger->is_closed ||
        time <= MAX(ledger_active_until(ledger), first_unbooked(ledger)))
        return;
    if (rests) {
        skip_to_cell(ledger, time);
        ledger->gap_booked_until = time;
        return;
    }
    book_activity(ledger, time);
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
    book_activity(ledger, within_books(ledger, ledger_active_until(ledger)));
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
    VEC_FREE(&ledger->collectives);
}
