/* The state with which blame.c follows a wait from thread to thread. */
#pragma once

#include "explain/code/thread_groups.h"
#include "explain/ledger/blame_other_gpus.h"
#include "explain/steps/accounts.h"

struct thread_notes {
    int64_t reviewed_until;
    uint32_t borrowed_stack; /* of the thread that last set this frameless one to work */
    uint32_t supplier;       /* the main thread of the process that last ended its wait for data */
    bool runs_python;
    bool exchanges; /* it is one of those with which Gloo talks to other ranks */
    /* From the scopes of an imported trace. */
    bool runs_backward;
    bool loads;
};

/* A stretch of a gap that one thread's wait passed on to another thread. */
struct hand_over {
    int64_t start;
    int64_t end;
    uint32_t waiter;
    uint32_t waker;
    int depth; /* of the waiter: 0 for the thread that submits */
};

struct blame {
    const struct timeline *timeline;
    const struct stack_role_table *roles;
    struct io_uses *uses;
    struct accounts *accounts;
    struct thread_groups *groups;
    VEC(uint32_t) background; /* the threads with a task, and with samples still held */
    VEC(struct thread_notes) threads;
    VEC(uint32_t) main_threads;    /* by process */
    VEC(uint64_t) hooked_launches; /* likewise, on all its devices */
    VEC(uint32_t) assistants;      /* the threads that run backward or load */
    struct other_gpus other_gpus;
    void (*observe)(void *context, const struct hand_over *hand_over); /* or NULL */
    void *context;
};

enum piece_flag {
    PIECE_LAUNCHES = 1,
    PIECE_WAITS = 2, /* for all the work that had ended by its end */
    PIECE_MAY_WAIT = 4,
    PIECE_DECIDES = 8, /* the host branches on what it waited for */
    PIECE_NEEDED = 16, /* or cannot go on without it for another reason */
};

/* A stretch of the host's time, as it was booked. */
struct piece {
    int64_t start;
    int64_t end;
    uint32_t account;
    uint8_t flags;
};

typedef VEC(struct piece) piece_list;

/* One gap's charges, and the sync that it follows, if any. */
struct gap_charges {
    struct charge_set *set;
    int64_t submitted;  /* when the work that ends it was */
    piece_list *pieces; /* for the replay, which works out the effects of a sync by itself */
    bool is_long;
    bool ends_with_upload;
    uint32_t sync_flags; /* ACCOUNT_AFTER_SYNC and ACCOUNT_AFTER_UPLOAD */
    uint32_t sync_stack;
};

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
