#include "explain/ledger/books.h"

void books_end_gap(struct ledger *ledger, int64_t until) {
    if (ledger->observe)
        ledger->observe(ledger->context,
                        &(struct idle_stretch){ledger->device, ledger->booked_until, until,
                                               ledger->idle.charges.items,
                                               ledger->idle.charges.count});
    ledger->gap = (struct gap_charges){0};
    ledger->booked_until = until;
}

void books_commit_gap(struct ledger *ledger, int64_t until) {
    books_end_gap(ledger, until);
    steps_charge(&ledger->steps, &ledger->idle);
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

void books_add_activity(struct ledger *ledger, int64_t time) {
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
        books_commit_gap(ledger, copy_end);
    }
}

int64_t books_limit(const struct ledger *ledger, int64_t time) {
    int64_t closes_at = ledger->blame->timeline->closes_at;
    return closes_at ? MIN(time, closes_at) : time;
}

void books_leave_out_gap(struct ledger *ledger, int64_t until) {
    ledger->idle.charges.count = 0;
    ledger->gap = (struct gap_charges){0};
    ledger->unseen_ns += MAX(until - ledger->booked_until, 0);
    ledger->booked_until = MAX(ledger->booked_until, until);
}

/* A thread that trains in the background works on while the kernel waits for cells. One that has
 * given no work before was started by the cell. */
bool books_begins_cell(const struct ledger *ledger, const struct submission *submission) {
    if (!ledger->shells->count || !submission->thread)
        return false;
    bool is_new = !ledger->blame->threads.items[submission->thread].reviewed_until;
    int64_t from = ledger->last_submission;
    return cells_rested(ledger->shells, is_new ? ANY_SHELL : submission->thread, from,
                        submission->start) ||
           cells_rested(ledger->shells, ledger->last_thread, from, submission->start);
}
