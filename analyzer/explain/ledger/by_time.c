#include "explain/ledger/by_time.h"

#define SEEN_IDLE_MAX SECOND

bool by_time_can_scale(struct ledger *ledger, int64_t heard_until, int64_t until) {
    struct untraced *untraced = &ledger->untraced;
    VEC_EACH (unseen, &ledger->blame->timeline->unseen)
        if (unseen->process == ledger->process && unseen->start == untraced->shut_at)
            untraced->shut_until = unseen->end;
    return MAX(MIN(untraced->shut_at, heard_until) - ledger->booked_until,
               heard_until - MAX(untraced->shut_until, ledger->booked_until)) <
               SEEN_IDLE_MAX + steps_usual_ns(&ledger->steps) &&
           !untraced_is_hidden_otherwise(ledger, ledger->booked_until, until) &&
           !cells_rested(ledger->shells, ANY_SHELL, ledger->last_submission, until);
}

/* The books stop where the GPU ran dry, and the gap is open from there. */
static void begin_pause(struct ledger *ledger, struct absence absence) {
    struct untraced *untraced = &ledger->untraced;
    if (absence.start - ledger->booked_until >= ABSENCE_MIN)
        phase_books_pass(&ledger->steps.phases, untraced->phase, &ledger->steps.totals);
    ledger->watch.last_launch = absence.start;
    untraced_cover_drain(ledger, untraced_find_drain(ledger, absence.end));
    untraced_scale(ledger);
    ledger->gap_booked_until = ledger->booked_until;
    untraced->is_paused = true;
}

static void end_pause(struct ledger *ledger, int64_t time) {
    untraced_book_pause(ledger, watch_loop(ledger).thread, MAX(time, books_first_open(ledger)));
    ledger->untraced.is_paused = false;
}

void by_time_end_absence(struct ledger *ledger, struct absence absence, int64_t time) {
    if (ledger->untraced.is_paused) {
        end_pause(ledger, time);
    } else if (absence.end - absence.start >= ABSENCE_MIN &&
               by_time_can_scale(ledger, absence.start, absence.start)) {
        untraced_cover(ledger, absence.start);
        untraced_scale(ledger);
        books_leave_out_gap(ledger, time);
    }
}

bool by_time_pass(struct ledger *ledger, int64_t until) {
    struct untraced *untraced = &ledger->untraced;
    struct loop_thread loop = watch_loop(ledger);
    struct absence absence;
    for (;;) {
        absence = absences_next(&loop, untraced->present_until, until);
        if (!untraced->is_paused && absence.end - absence.start >= ABSENCE_MIN &&
            absence_is_pause(&loop, absence, watch_usual_lag(&ledger->watch)) &&
            by_time_can_scale(ledger, absence.start, absence.start))
            begin_pause(ledger, absence);
        if (!absence.next)
            break;
        by_time_end_absence(ledger, absence, absence.end);
        untraced->present_until = absence.next;
    }
    untraced->absence = absence;
    if (untraced->is_paused)
        return true;
    ledger->gap_booked_until = MAX(ledger->gap_booked_until, untraced->present_until);
    /* The thread may be in a call that is recorded only on return. */
    return by_time_can_scale(ledger, absence.end, until);
}
