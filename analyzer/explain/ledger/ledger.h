/* Sweeps over one device's work in order, and books every nanosecond of its window exactly once. */
#pragma once

#include "explain/code/notebook_cells.h"
#include "explain/ledger/long_gaps.h"
#include "explain/ledger/step_markers.h"
#include "explain/ledger/submissions.h"

/* Submitted work that starts later than this was waiting for something that was not recorded. */
#define LATENCY_MAX MILLISECOND
/* About how much work a queue holds. */
#define QUEUE_DEPTH 1024U

/* A stretch of idle time: a gap with no activity, or a copy with no kernel beside it. */
struct idle_stretch {
    uint32_t device;
    int64_t start;
    int64_t end;
    const struct charge *charges;
    size_t charge_count;
};

typedef void (*idle_observer)(void *context, const struct idle_stretch *stretch);

struct known_kernel {
    uint32_t account;
    uint8_t operation;
};

struct ledger {
    struct blame *blame;
    const shell_list *shells;
    uint32_t device;
    idle_observer observe;
    void *context;
    bool launches_are_recorded;

    bool started;
    bool has_measured_work;
    int64_t estimated_from; /* the start of the first work that was not measured; or 0 */
    bool is_shelved;
    bool is_blind; /* since an unseen stretch, and until the next kernel */
    bool is_closed;
    int64_t resumed_at; /* work that began earlier is in the history */
    int64_t forgotten_until;
    int64_t unseen_ns; /* with the gaps between a notebook's cells */
    int64_t edge_ns;   /* the idle time that was seen just before it went blind */
    int64_t window_start;
    int64_t booked_until;
    int64_t busy_until;
    int64_t computes_until; /* without collectives */
    collective_list collectives;
    struct work copy; /* the one that ends last */
    struct account copy_account;
    int64_t last_submission;
    uint32_t process;       /* of the latest work */
    uint32_t last_thread;   /* the last submitter with frames of its own */
    uint32_t last_launcher; /* likewise, of a kernel */
    double crowding;        /* filled in at the end: see loader_crowding */
    struct marking marking;

    /* The gap in progress. It counts only if some work ends it. */
    struct charge_set idle;
    struct gap_charges gap;
    int64_t gap_booked_until;

    totals lead; /* of a lone annotated step, before its first work and so outside the window */
    struct charge_set other;
    struct steps steps;
    struct submissions submissions;
    long_gaps long_gaps;

    /* So as not to look them up for each kernel. An account here is one more, or 0. */
    uint32_t busy_account;
    VEC(struct known_kernel) kernels; /* by name */
};

/* Whether nothing in the input, nor any range around the device's work, shows a start-up. */
static inline bool ledger_is_warm(const struct ledger *ledger) {
    return ledger->steps.is_warm && !ledger->marking.saw_startup;
}

/* Whether over a tenth of a period is. */
static inline bool ledger_is_estimated(const struct ledger *ledger, int64_t from, int64_t to) {
    return ledger->estimated_from &&
           (!ledger->has_measured_work || to - ledger->estimated_from > (to - from) / 10);
}

static inline int64_t ledger_active_until(const struct ledger *ledger) {
    return MAX(ledger->busy_until, ledger->copy.end);
}

/* Before any work: goes on from where a digest ends. */
void ledger_resume(struct ledger *ledger, const struct digest *earlier);

/* `next` is the work that starts after it, or NULL if that is not known. Returns whether it follows
 * an unseen stretch, or begins a notebook's cell. */
bool ledger_add(struct ledger *ledger, const struct work *work, const struct work *next);

/* No work starts before `time`. If the device went unseen meanwhile, the books move on to there. */
void ledger_pass_unseen(struct ledger *ledger, int64_t time);

/* Books the open gap up to `time` to the thread that last submitted work, so that the events in it
 * can be dropped. For gaps too long to keep in memory. */
void ledger_hold(struct ledger *ledger, int64_t time);

/* Host events that ended before this are no longer needed. */
int64_t ledger_needs_from(const struct ledger *ledger);

/* Ends the window with the last activity. */
void ledger_close(struct ledger *ledger);

void ledger_free(struct ledger *ledger);
