#include "explain/ledger/untraced.h"

#include "explain/ledger/own_delay.h"
#include "explain/steps/step_scaling.h"

void untraced_scale_all_but(struct ledger *ledger, int64_t ns, uint64_t launches) {
    struct untraced *untraced = &ledger->untraced;
    if (!steps_scale(&ledger->steps, untraced->phase, untraced->launches - launches,
                     untraced->ns - ns, ledger->booked_until - ns))
        ledger->unseen_ns += untraced->ns - ns;
    untraced->ns = ns;
    untraced->launches = launches;
}

void untraced_scale(struct ledger *ledger) {
    untraced_scale_all_but(ledger, 0, 0);
}

/* A save that is too brief to be a pause is counted all the same. */
static void count_brief_save(struct ledger *ledger, int64_t until) {
    const struct lane *lane = lane_of(ledger->blame, ledger->last_thread);
    for (size_t i = lane_first_call(lane, ledger->booked_until);
         i < lane->calls.count && lane->calls.items[i].end <= until; i++)
        if (lane->calls.items[i].kind == CALL_WRITE &&
            io_use_in_lane(ledger->blame->uses, lane, i) == USE_WRITE_STATE)
            phase_books_pass(&ledger->steps.phases, PHASE_CHECKPOINT, &ledger->steps.totals);
}

void untraced_cover(struct ledger *ledger, int64_t until) {
    if (until <= ledger->booked_until)
        return;
    count_brief_save(ledger, until);
    ledger->untraced.ns += until - ledger->booked_until;
    ledger->booked_until = until;
    ledger->busy_until = MAX(ledger->busy_until, until);
    ledger->computes_until = MAX(ledger->computes_until, until);
}

/* Where the queue has never been deep, and no other rank can hold it up, a long launch is loading
 * its kernel. */
static bool waits_for_device(const struct ledger *ledger, const struct call *call) {
    bool may_be_full = ledger->collectives.count || watch_usual_lag(&ledger->watch) >= PAUSE_MIN;
    return call->kind == CALL_SYNC || (call->kind == CALL_LAUNCH && may_be_full) ||
           (call->work_kind == WORK_DOWNLOAD && call->bytes <= SMALL_COPY_BYTES);
}

int64_t untraced_find_drain(const struct ledger *ledger, int64_t until) {
    int64_t from = ledger->watch.last_launch;
    int64_t usual = MIN(from + watch_usual_lag(&ledger->watch), until);
    int64_t drained = 0;
    /* NVML alone may be showing another process's work. */
    bool may_be_idle = timeline_may_be_idle(ledger->blame->timeline, ledger->device, from, until);
    int64_t first_wait_by = may_be_idle ? usual + PAUSE_MIN : until;
    const struct lane *lane = lane_of(ledger->blame, ledger->last_thread);
    for (size_t i = lane_first_call(lane, from); i < lane->calls.count; i++) {
        const struct call *call = &lane->calls.items[i];
        if (call->start >= MIN(drained ? drained + MILLISECOND : first_wait_by, until))
            break;
        if (waits_for_device(ledger, call) && call->end - call->start >= BLOCKED_CALL)
            drained = call->end;
    }
    return MIN(drained ? drained : usual, until);
}

static uint8_t known_phase(const struct ledger *ledger) {
    return ledger->untraced.phase == NO_PHASE ? PHASE_OTHER : ledger->untraced.phase;
}

void untraced_cover_drain(struct ledger *ledger, int64_t drained) {
    int64_t usual = MAX(steps_usual_ns(&ledger->steps), watch_usual_lag(&ledger->watch));
    untraced_cover(ledger, MIN(drained, ledger->watch.last_launch + PAUSE_MIN + 2 * usual));
    if (drained <= ledger->booked_until)
        return;
    struct account busy = {.role = ROLE_BUSY,
                           .flags = ledger->collectives.count ? ACCOUNT_COLLECTIVE : 0};
    charge_set_add(&ledger->idle, accounts_find(ledger->blame->accounts, &busy),
                   (struct amount){.ns = drained - ledger->booked_until});
    steps_charge_pause(&ledger->steps, &ledger->idle, known_phase(ledger));
    ledger->booked_until = ledger->busy_until = ledger->computes_until = drained;
}

bool untraced_is_hidden_otherwise(const struct ledger *ledger, int64_t from, int64_t to) {
    VEC_EACH (unseen, &ledger->blame->timeline->unseen)
        if (unseen->reason != UNSEEN_BETWEEN_WINDOWS && unseen->start <= to &&
            unseen->end >= from && (!unseen->process || unseen->process == ledger->process))
            return true;
    return false;
}

void untraced_book_pause(struct ledger *ledger, uint32_t thread, int64_t until) {
    int64_t from = books_first_open(ledger);
    if (untraced_is_hidden_otherwise(ledger, ledger->booked_until, until) ||
        books_begins_cell(ledger, &(struct submission){until, until, thread, 0})) {
        books_leave_out_gap(ledger, until);
        return;
    }
    ledger->gap.set = &ledger->idle;
    ledger->gap.is_long = true;
    const struct lane *lane = lane_of(ledger->blame, thread);
    const struct call *last = lane_call_before(lane, lane_first_call(lane, until));
    size_t before = lane_first_call(lane, last->start);
    ledger->gap.ends_with_upload =
        last->end > from && (last->work_kind == WORK_UPLOAD ||
                             lane_call_before(lane, before)->work_kind == WORK_UPLOAD);
    blame_thread(ledger->blame, &ledger->gap, thread, from, until);
    if (until - ledger->booked_until >= LONG_GAP_MIN)
        long_gaps_add(&ledger->long_gaps, ledger->booked_until, until, &ledger->idle);
    books_end_gap(ledger, until);
    steps_charge_pause(&ledger->steps, &ledger->idle, known_phase(ledger));
}
