#include "explain/ledger.h"

#include "util/text.h"

static const char *const COLLECTIVE_KERNELS[] = {"nccl", "void nccl", "rccl", "void rccl", NULL};

static int64_t active_until(const struct ledger *ledger) {
    return MAX(ledger->busy_until, ledger->copy.end);
}

static int64_t first_unbooked(const struct ledger *ledger) {
    return MAX(ledger->booked_until, ledger->gap_booked_until);
}

static void book(struct ledger *ledger, struct charge_set *set, struct account account,
                 struct amount amount) {
    charge_set_add(set, accounts_find(ledger->blame->accounts, &account), amount);
}

static void book_idle(struct ledger *ledger, struct account account, int64_t from, int64_t to) {
    account.role = ROLE_IDLE;
    if (from < to)
        book(ledger, &ledger->idle, account, (struct amount){.ns = to - from});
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

/* Books the time up to `time` in which earlier work was still going on. */
static void book_activity(struct ledger *ledger, int64_t time) {
    int64_t busy_end = MIN(ledger->busy_until, time);
    if (busy_end > ledger->booked_until) {
        book(ledger, &ledger->other, (struct account){.role = ROLE_BUSY},
             (struct amount){.ns = busy_end - ledger->booked_until});
        ledger->booked_until = busy_end;
    }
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

static uint32_t transfer_flags(const struct work *work) {
    if (!is_transfer(work->kind))
        return 0;
    return (work->size <= SMALL_COPY_BYTES ? ACCOUNT_SMALL_COPY : 0) |
           (work->flags & WORK_PAGEABLE ? ACCOUNT_PAGEABLE : 0) |
           (work->flags & WORK_MEMORY_UNKNOWN ? ACCOUNT_MEMORY_UNKNOWN : 0);
}

struct account ledger_work_account(const struct blame *blame, const struct work *work,
                                   uint8_t activity) {
    return (struct account){
        .role = ROLE_IDLE,
        .activity = activity,
        .flags = transfer_flags(work),
        .work_kind = work->kind,
        .stack = blame_submission_stack(blame, &work->submission),
        .via = blame_lender(blame, work->submission.thread, work->submission.start)};
}

static void book_gap(struct ledger *ledger, const struct work *work) {
    int64_t from = first_unbooked(ledger);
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
    if (submission->thread && work->start - submitted <= LATENCY_MAX) {
        latency = ledger_work_account(ledger->blame, work, ACTIVITY_LATENCY);
        latency.flags |= ledger->gap.sync_flags;
        latency.sync_stack = ledger->gap.sync_stack;
    }
    book_idle(ledger, latency, submitted, known_until);
    book_idle(ledger, (struct account){.activity = ACTIVITY_HOLE}, known_until, work->start);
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

static bool is_collective(const struct ledger *ledger, const struct work *work) {
    const char *name = catalog_text(ledger->blame->timeline->catalog, work->name);
    return work->kind == WORK_KERNEL && matches_any(name, starts_with, COLLECTIVE_KERNELS);
}

static void count_work(struct ledger *ledger, const struct work *work) {
    struct account account = {.role = ROLE_WORK,
                              .flags = is_collective(ledger, work) ? ACCOUNT_COLLECTIVE
                                                                   : transfer_flags(work),
                              .work_kind = work->kind};
    book(ledger, &ledger->other, account,
         (struct amount){work->end - work->start, 1, work->kind == WORK_KERNEL ? 0 : work->size});
}

static void book_lead(struct ledger *ledger, const struct submission *first) {
    const struct phases *phases = ledger->marking.phases;
    const struct phase *step = phases_find(phases, &phases->steps, first);
    if (!step || phases->steps.count > 1)
        return;
    struct charge_set lead = {0};
    blame_thread(ledger->blame, &(struct gap_charges){.set = &lead, .is_long = true}, first->thread,
                 step->start, first->start);
    totals_from_charges(&ledger->lead, &lead);
    charge_set_free(&lead);
}

void ledger_add(struct ledger *ledger, const struct work *original, const struct work *next) {
    /* Work that arrives after its time has been booked counts from where the books stand. */
    struct work work = *original;
    if (!ledger->started) {
        ledger->started = true;
        ledger->window_start = ledger->booked_until = work.start;
        ledger->last_submission = work.submission.start;
        book_lead(ledger, &work.submission);
    }
    work.start = MAX(work.start, first_unbooked(ledger));
    work.end = MAX(work.end, work.start);

    ledger->process = ledger->blame->timeline->catalog->streams.items[work.stream].process;
    uint32_t thread = work.submission.thread;
    bool after_sync = thread && blame_review(ledger->blame, &ledger->other, &work.submission);
    book_activity(ledger, work.start);
    if (work.start > ledger->booked_until)
        book_gap(ledger, &work);
    steps_charge(&ledger->steps, &ledger->other);
    marking_add(&ledger->marking, &ledger->steps, ledger->blame, &work, after_sync);
    count_work(ledger, &work);

    if (!is_transfer(work.kind)) {
        ledger->busy_until = MAX(ledger->busy_until, work.end);
    } else if (work.end > ledger->copy.end) {
        ledger->copy = work;
        ledger->copy_account = ledger_work_account(ledger->blame, &work, ACTIVITY_COPY_IN_FLIGHT);
        ledger->copy_account.flags |= is_awaited(ledger, &work, next) ? 0 : ACCOUNT_NOT_AWAITED;
    }
    ledger->last_submission = MAX(ledger->last_submission, work.submission.start);
    if (thread && !blame_is_frameless(ledger->blame, thread))
        ledger->last_thread = thread;
    if (thread == ledger->last_thread && work.kind == WORK_KERNEL)
        ledger->last_launcher = thread;
}

/* Past its last call and sample, a thread may be in a call that is recorded only on return. */
static int64_t last_heard_from(const struct lane *lane, int64_t limit) {
    size_t samples = lane_first_sample(lane, limit);
    int64_t call = lane->calls.count ? VEC_LAST(&lane->calls)->end : 0;
    return MIN(limit, MAX(call, samples ? lane->samples.items[samples - 1].time + 1 : 0));
}

void ledger_hold(struct ledger *ledger, int64_t time) {
    const struct timeline *timeline = ledger->blame->timeline;
    if (ledger->last_thread)
        time = last_heard_from(&timeline->lanes.items[ledger->last_thread], time);
    if (!ledger->started || time <= MAX(active_until(ledger), ledger->gap_booked_until))
        return;
    book_activity(ledger, time);
    int64_t from = first_unbooked(ledger);
    uint32_t process = timeline->catalog->threads.items[ledger->last_thread].process;
    ledger->gap.set = &ledger->idle;
    if (timeline->holes.count ||
        timeline_first_orphan(timeline, process, ledger->last_submission, time) < time)
        book_idle(ledger, (struct account){.activity = ACTIVITY_HOLE}, from, time);
    else if (ledger->last_thread)
        blame_thread(ledger->blame, &ledger->gap, ledger->last_thread, from, time);
    else
        book_idle(ledger, (struct account){.activity = ACTIVITY_UNEXPLAINED}, from, time);
    ledger->gap_booked_until = time;
}

int64_t ledger_needs_from(const struct ledger *ledger) {
    if (!ledger->started)
        return END_OF_TIME;
    return MAX(MIN(ledger->booked_until, ledger->last_submission), ledger->gap_booked_until);
}

void ledger_close(struct ledger *ledger) {
    book_activity(ledger, active_until(ledger));
    steps_charge(&ledger->steps, &ledger->other);
    marking_close(&ledger->marking, &ledger->steps, active_until(ledger));
}

void ledger_free(struct ledger *ledger) {
    charge_set_free(&ledger->idle);
    charge_set_free(&ledger->other);
    VEC_FREE(&ledger->lead);
    steps_free(&ledger->steps);
    script_free(&ledger->script);
}
