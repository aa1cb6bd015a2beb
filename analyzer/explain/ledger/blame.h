/* Books the time for which the host kept the GPU waiting: to what the submitting thread was doing,
 * and, where it waited, to what its waker was doing. */
#pragma once

#include "explain/ledger/wait_chain.h"

/* At most this many bytes read back is a result that the host waits for, not a transfer. */
#define SMALL_COPY_BYTES 4096U
/* With no samples to say otherwise, a shorter gap is put down to dispatch. */
#define DISPATCH_GAP_MAX MILLISECOND

static inline uint32_t transfer_flags(const struct work *work) {
    if (!is_transfer(work->kind))
        return 0;
    return (work->size <= SMALL_COPY_BYTES ? ACCOUNT_SMALL_COPY : 0) |
           (work->flags & WORK_PAGEABLE ? ACCOUNT_PAGEABLE : 0) |
           (work->flags & WORK_MEMORY_UNKNOWN ? ACCOUNT_MEMORY_UNKNOWN : 0);
}

/* Catches up with the catalog. */
void blame_update(struct blame *blame);

void blame_note_python(struct blame *blame, uint32_t thread);

/* Books all of [from, to) as idle. */
void blame_thread(struct blame *blame, struct gap_charges *gap, uint32_t thread, int64_t from,
                  int64_t to);

/* Books an amount, and the samples of `thread` in [from, to) unless the account has a stack.
 * Returns the account's number. */
uint32_t blame_book(struct blame *blame, struct charge_set *set, const struct account *account,
                    struct amount amount, uint32_t thread, int64_t from, int64_t to);

struct review {
    bool saw_sync;
    int64_t blocked_ns;
};

/* Looks over a thread's calls since its last submission, and books those that blocked. */
struct review blame_review(struct blame *blame, struct charge_set *set,
                           const struct submission *submission);

/* The submission's own stack, or for a frameless thread the borrowed one. */
uint32_t blame_submission_stack(const struct blame *blame, const struct submission *submission);

/* For idle time that is put down to a piece of work itself. */
void blame_describe_work(struct account *account, const struct blame *blame,
                         const struct work *work, uint8_t activity);

/* Whether the thread is a Python program's helper with no frames of its own, such as autograd's. */
bool blame_is_frameless(const struct blame *blame, uint32_t thread);

void blame_free(struct blame *blame);
