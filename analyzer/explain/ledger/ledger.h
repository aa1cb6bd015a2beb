/* Sweeps over one device's work in order, and books every nanosecond of its window exactly once. */
#pragma once

#include "explain/ledger/books.h"

/* Before any work: goes on from where a digest ends. */
void ledger_resume(struct ledger *ledger, const struct digest *earlier);

enum sequel {
    FOLLOWS_ON,
    FOLLOWS_BREAK, /* an unseen stretch, or the start of a notebook's cell */
    IS_PASSED_OVER,
};

/* `next` is the work that starts after it, or NULL if that is not known. */
enum sequel ledger_add(struct ledger *ledger, const struct work *work, const struct work *next);

/* No work starts before `time`. If the device went unseen meanwhile, the books move on to there. */
void ledger_pass_unseen(struct ledger *ledger, int64_t time);

/* No more work is to come. NVML last saw some at `metered_until`. */
void ledger_end_unseen(struct ledger *ledger, int64_t time, int64_t metered_until);

/* Books the open gap up to `time` to the thread that last submitted work, so that the events in it
 * can be dropped. For gaps too long to keep in memory. */
void ledger_hold(struct ledger *ledger, int64_t time);

/* Host events that ended before this are no longer needed. */
int64_t ledger_needs_from(const struct ledger *ledger);

/* Ends the window with the last activity. */
void ledger_close(struct ledger *ledger);

void ledger_free(struct ledger *ledger);
