/* Who held the interpreter lock is not recorded. It is taken to be the process's other Python
 * thread that was most out of calls, and was sampled about then. */
#pragma once

#include "explain/ledger/wait_chain.h"

/* The thread that held the lock in [from, to) of a wait for it; 0 for none, or any other call. */
uint32_t lock_find_holder(const struct link *link, const struct call *wait, int64_t from,
                          int64_t to);
