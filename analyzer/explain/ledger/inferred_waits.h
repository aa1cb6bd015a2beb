/* Whom a thread waited for, where no wake-up is on record. */
#pragma once

#include "explain/ledger/wait_chain.h"

/* The thread that held the lock in [from, to) of a wait for it; 0 for none, or any other call. */
uint32_t lock_find_holder(const struct link *link, const struct call *wait, int64_t from,
                          int64_t to);

/* Finds each process's main thread, and those that work for it. */
void scopes_survey(struct blame *blame);

uint32_t scopes_stack_at(const struct blame *blame, uint32_t thread, int64_t time);

/* The stack of the main thread, if this is autograd's; else 0. */
uint32_t scopes_borrowed_stack(const struct blame *blame, uint32_t thread, int64_t time);

/* The first part of a stretch, which passes to another thread. With no thread, it is empty. */
struct inferred_wait {
    uint32_t thread;
    uint32_t via;
    uint32_t flags; /* to add to the link's */
    int64_t end;
};

/* For time in which a thread, at `stack`, may have been waiting. */
struct inferred_wait scopes_infer_wait(const struct link *link, uint32_t stack, bool is_pause,
                                       int64_t from, int64_t to);
