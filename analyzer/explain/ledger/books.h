/* One device's books, and the entries that any stretch of its time may need. */
#pragma once

#include "explain/code/absences.h"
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

#define LAGS_KEPT 7U

/* What the hooks show of a device's launches, which is all that is known between windows. */
struct launch_watch {
    uint64_t kernels;
    uint64_t hooked;
    uint64_t strays; /* kernels that were launched past the hooks, in what seemed a pause */
    int64_t last_launch;
    int64_t resumed_at;      /* by any kernel, after the latest pause */
    int64_t lags[LAGS_KEPT]; /* for which the GPU worked on into the latest pauses */
    size_t lag_count;

    /* Where the hooks do not show pauses. */
    usual_lines usual;
    int64_t last_kernel;
    int64_t usual_until; /* the lines up to here have been taken in */
    int64_t calm_since;  /* the last long gap between launches */
    uint32_t pause_line;
    uint32_t pauses_in_row; /* at that line, with little work between them */
    int64_t work_ns;        /* since `usual_until` */
    bool shows_on_meter;
};

/* The time between windows that is yet to be scaled. */
struct untraced {
    bool is_open;
    int64_t shut_at;
    int64_t shut_until;
    int64_t launches_elsewhere; /* by its process, on other devices, by then */
    int64_t next_burst;
    int64_t ns;
    uint64_t launches;
    struct burst last;
    uint8_t phase;
    int64_t trained_at;
    uint32_t strange_bursts; /* in a row */
    int64_t present_until;   /* by time alone: the next absence begins no earlier */
    struct absence absence;  /* the one that may go on */
    bool is_paused;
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
    bool is_blind;   /* since an unseen stretch, and until the next kernel */
    uint64_t breaks; /* in its sight of the work */
    bool is_scaled_by_time;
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
    int64_t delay_ns; /* by which tracing has made the host late, and the GPU has not yet paid */
    struct launch_watch watch;
    struct untraced untraced;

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
    VEC(uint32_t) own_accounts;       /* by account */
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

static inline int64_t books_first_open(const struct ledger *ledger) {
    return MAX(ledger->booked_until, ledger->gap_booked_until);
}

int64_t books_limit(const struct ledger *ledger, int64_t time);

/* Tells the observer of the gap in progress, and begins another. Its charges are left. */
void books_end_gap(struct ledger *ledger, int64_t until);

/* The same, and books them. */
void books_commit_gap(struct ledger *ledger, int64_t until);

void books_leave_out_gap(struct ledger *ledger, int64_t until);

/* Books the time up to `time` in which earlier work was still going on. */
void books_add_activity(struct ledger *ledger, int64_t time);

/* Whether a notebook's kernel has waited for a cell since the last submission. */
bool books_begins_cell(const struct ledger *ledger, const struct submission *submission);
