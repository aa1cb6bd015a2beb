/* Time is first booked to accounts, which record circumstances rather than causes. Causes are
 * decided at the end, when the samples have been pooled and each line's roles are known. The
 * number of accounts depends on the job's code, not on how long it runs. */
#pragma once

#include "model/figures.h"
#include "util/map.h"
#include "util/time.h"
#include "util/vec.h"

enum account_role {
    ROLE_BUSY,
    ROLE_IDLE,
    ROLE_UPSTREAM, /* what loaders were doing while the GPU waited for them */
    ROLE_BLOCKED,  /* time in blocking CUDA calls, whether or not the GPU was idle */
    ROLE_WORK,     /* kernels and copies themselves */
    ROLE_SAMPLE,   /* samples of `stack` that fell in the time of account `pool` */
    ROLE_STEPS,    /* these two only count: a phase's steps, at the `stack` that begins them */
    ROLE_PASSES,
    ROLE_OWN,    /* the part of account `pool` that tracing would cause at LAUNCH_COST_USUAL */
    ROLE_SCALED, /* time between windows, which other accounts have too */
};

/* Beside the call kinds. */
enum activity {
    ACTIVITY_BETWEEN_CALLS = 64,
    ACTIVITY_COPY_IN_FLIGHT,
    ACTIVITY_LATENCY, /* from the end of a submission to the start of its work */
    ACTIVITY_HOLE,    /* device records are missing, so the GPU may not have been idle at all */
    ACTIVITY_UNEXPLAINED,
    ACTIVITY_QUEUED,   /* submitted work that did not start, for no reason on record */
    ACTIVITY_IN_SCOPE, /* between calls, in an imported trace, where `stack` is known exactly */
};

static inline bool is_between_calls(unsigned activity) {
    return activity == ACTIVITY_BETWEEN_CALLS || activity == ACTIVITY_IN_SCOPE;
}

enum account_flag {
    ACCOUNT_AFTER_SYNC = 1,
    ACCOUNT_OTHER_THREAD = 2, /* reached by following a wait of the training thread */
    ACCOUNT_SAMPLED = 4,      /* the thread is one that samples are taken of */
    ACCOUNT_SMALL_COPY = 8,
    ACCOUNT_PAGEABLE = 16,
    ACCOUNT_NOT_AWAITED = 32,
    ACCOUNT_PREPARES = 64,     /* between a file's open and its use, or its reading and an upload */
    ACCOUNT_BEFORE_LOG = 128,  /* followed by enough log output to have taken this long to format */
    ACCOUNT_IN_LONG_GAP = 256, /* in an imported trace: one too long to be put down to dispatch */
    ACCOUNT_COLLECTIVE = 512,
    ACCOUNT_MEMORY_UNKNOWN = 1024,
    ACCOUNT_IMPORTED = 2048,
    ACCOUNT_AFTER_UPLOAD = 4096, /* it is, or follows, a sync that ends a blocking upload */
    ACCOUNT_OTHER_GPU = 8192,    /* a call that blocks while the process works on another device */
    ACCOUNT_BEFORE_UPLOAD = 16384,  /* the work that it leads up to is one */
    ACCOUNT_HOLDS_LOCK = 32768,     /* another thread's time, while it held the interpreter lock */
    ACCOUNT_STARTING = 65536,       /* a worker's time before its first output */
    ACCOUNT_IN_BACKGROUND = 131072, /* the thread that submits is not the training thread */
    ACCOUNT_ON_SOCKET = 262144,
    ACCOUNT_EXCHANGES = 524288, /* the time of a thread that talks to other ranks */
};

enum length_class { UNDER_100_US, UNDER_1_MS, UNDER_10_MS, UNDER_100_MS, LONGER };

static inline uint8_t length_class(int64_t duration) {
    uint8_t length = UNDER_100_US;
    for (int64_t limit = 100 * MICROSECOND; length < LONGER && duration >= limit; limit *= 10)
        length++;
    return length;
}

/* A new field must be added to hash_account. */
struct account {
    uint32_t flags;
    uint16_t group; /* of any thread but the training thread */
    uint8_t role;
    uint8_t activity;
    uint8_t length;
    uint8_t work_kind;
    uint8_t use;    /* between calls: that of both, if they agree */
    uint8_t phase;  /* by when it was booked; a stack may say otherwise */
    uint32_t stack; /* between calls: that of the one before */
    uint32_t next_stack;
    uint32_t prior_stack; /* in a scope: that of the operator or call before */
    uint32_t via;         /* the stack of the thread that is waiting for this one */
    uint32_t sync_stack;
    uint32_t place; /* the folder read or the file written */
    uint32_t pool;
};

struct accounts {
    VEC(struct account) list;
    struct map index;
    struct map phase_calls; /* the stacks that call a phase's function, and that phase */
    double own_scale;       /* a launch's true cost over the usual; 0 if that is not known */
};

uint32_t accounts_find(struct accounts *accounts, const struct account *account);
void accounts_free(struct accounts *accounts);

struct charge {
    uint32_t account;
    struct amount amount;
};

/* A charge in half the room. One with bytes, or a huge count, takes further entries for those. */
struct booking {
    uint32_t account;
    uint32_t count; /* or one of the two below, which say what `value` is instead of a time */
    uint64_t value;
};

#define BOOKING_OF_COUNT (UINT32_MAX - 1)
#define BOOKING_OF_BYTES UINT32_MAX

/* By account. */
typedef VEC(struct amount) totals;

void totals_copy(totals *to, const totals *from);

void totals_add(totals *to, const totals *more);

/* Sets `to` to `later` less `earlier`. */
void totals_between(totals *to, const totals *earlier, const totals *later);

/* Takes what tracing caused out of each account, and leaves it in those of ROLE_OWN. */
void totals_take_out_own(totals *amounts, const struct accounts *accounts);

/* Charges, with those to one account summed. */
struct charge_set {
    VEC(struct charge) charges;
    VEC(uint32_t) positions; /* by account; valid only where they point back at it */
};

static inline void charge_set_add(struct charge_set *set, uint32_t account, struct amount amount) {
    VEC_EXTEND(&set->positions, (size_t)account + 1);
    uint32_t position = set->positions.items[account];
    if (position < set->charges.count && set->charges.items[position].account == account)
        amount_add(&set->charges.items[position].amount, amount);
    else
        set->positions.items[account] =
            (uint32_t)VEC_PUSH(&set->charges, (struct charge){account, amount});
}

void totals_from_charges(totals *to, const struct charge_set *set);
void charge_set_free(struct charge_set *set);
