/* What blame.c, which follows a thread's calls, shares with the files that fill in for it: from an
 * imported trace's operators and ranges, and for the interpreter lock. */
#pragma once

#include "explain/ledger/blame.h"

/* One thread's part in a chain of waits. */
struct link {
    struct blame *blame;
    struct gap_charges *gap;
    uint32_t thread;
    uint32_t via;
    uint8_t role;
    uint32_t flags;
    int depth;
};

static inline const struct lane *lane_of(const struct blame *blame, uint32_t thread) {
    return &blame->timeline->lanes.items[thread];
}

static inline uint32_t main_thread_of(const struct blame *blame, uint32_t thread) {
    return blame->main_threads.items[blame->timeline->catalog->threads.items[thread].process];
}

/* Completes the account from the link. */
void link_book(const struct link *link, struct account *account, struct amount amount, int64_t from,
               int64_t to);

/* Passes the time on to what another thread was doing. */
void link_follow(const struct link *link, uint32_t thread, int64_t from, int64_t to);

/* Books a wait for the interpreter lock to the thread that held it, if there is one to be found. */
bool lock_follow_holder(const struct link *link, const struct call *wait, int64_t from, int64_t to);

/* Finds each process's main thread, and those that work for it. */
void scopes_survey(struct blame *blame);

/* The stack of the main thread, if this is autograd's; else 0. */
uint32_t scopes_borrowed_stack(const struct blame *blame, uint32_t thread, int64_t time);

/* Books time between two calls. `bounds` describes those. */
void scopes_book(const struct link *link, struct account bounds, size_t next_call, int64_t from,
                 int64_t to);

/* Books as much of a call as was a hand-over between threads. Returns where the rest begins. */
int64_t scopes_book_hand_over(const struct link *link, const struct call *call, int64_t from,
                              int64_t to);
