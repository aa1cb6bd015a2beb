/* Keeps one device's running totals, and copies of them at its first and last steady step. Work is
 * examined in batches, so memory is bounded; each batch may nominate a different step, as when a
 * long evaluation comes before training, and the best nominee is chosen at the end. */
#pragma once

#include "explain/ledger/accounts.h"
#include "explain/ledger/step_period.h"
#include "model/history.h"

/* What repeats after an optimizer's steps is the job itself only if it is this much longer. */
#define FAR_LONGER 5

/* The totals at the start of a steady step. */
struct milestone {
    uint64_t step;
    int64_t time;
    totals totals;
};

struct steady_state {
    struct anchor anchor;
    uint64_t boundaries; /* one more than the steps between them */
    int64_t start;
    int64_t end;
    totals at_start;
    totals at_end;
    VEC(int64_t) durations;           /* of the first steps, enough for a median */
    VEC(struct milestone) milestones; /* a few, evenly spaced */
    uint64_t boundaries_passed;
    /* A step that was partly unseen is left out, by adding its totals to those before it. */
    bool is_broken;
    int64_t left_out_ns;
    int64_t edge_ns;

    /* The first boundary, and the steps from there that were taken for a warm-up. */
    totals at_first;
    VEC(int64_t) warm_up_durations;
    size_t first_of_all_in_batch;
    size_t first_in_batch;
    size_t last_in_batch;
    size_t mended_in_batch;
};

/* A charge in half the room. One with bytes, or a huge count, takes further entries for those. */
struct booking {
    uint32_t account;
    uint32_t count; /* or one of the two below, which say what `value` is instead of a time */
    uint64_t value;
};

#define BOOKING_OF_COUNT (UINT32_MAX - 1)
#define BOOKING_OF_BYTES UINT32_MAX

/* For a live view: see recent.h. */
struct sliding {
    bool is_used;
    bool has_moved;       /* on from the job's first work */
    size_t unbroken_from; /* the first marker since the last break */
    size_t thinned;       /* how many of the first markers stand for whole steps */
    uint64_t key;         /* that last marked the steps */
};

struct steps {
    struct sliding sliding;
    bool is_warm;           /* the job had got going before its first recorded work */
    bool is_resumed;        /* its earlier events were dropped */
    uint64_t earlier_key;   /* and this marked its steps; or 0 */
    bool keys_have_changed; /* the same work is now told by other keys, as once it is estimated */
    size_t batch_divisor;   /* for devices that share the memory; 0 stands for 1 */
    totals totals;
    VEC(struct marker) markers;
    VEC(struct booking) charges;
    VEC(struct steady_state) nominees;
};

/* In order of time: all that came before a piece of work is charged before it is marked. */
void steps_charge(struct steps *steps, struct charge_set *set);
static inline void steps_charge_one(struct steps *steps, uint32_t account, struct amount amount) {
    bool fits = amount.count < BOOKING_OF_COUNT;
    VEC_PUSH(&steps->charges,
             (struct booking){account, fits ? (uint32_t)amount.count : 0, (uint64_t)amount.ns});
    if (!fits)
        VEC_PUSH(&steps->charges, (struct booking){account, BOOKING_OF_COUNT, amount.count});
    if (amount.bytes)
        VEC_PUSH(&steps->charges, (struct booking){account, BOOKING_OF_BYTES, amount.bytes});
}

/* Adds the charges in [from, to) to `sum`. */
void steps_sum(const struct steps *steps, size_t from, size_t to, totals *sum);

/* Returns the marker, whose traits are left to be filled in. */
struct marker *steps_mark(struct steps *steps, int64_t time, uint64_t key, enum step_basis basis);

/* Work may have gone unseen here, or a cell has ended, so the step in progress is not to be
 * counted. */
void steps_break(struct steps *steps);

/* No more work is expected, so the room for it is given back. */
void steps_shelve(struct steps *steps);

/* Idle time that was seen, but ran on into an unseen stretch, and so is in no step. */
void steps_add_edge(struct steps *steps, int64_t ns);

/* Goes on with the steps of a part of the run whose events were dropped. */
void steps_resume(struct steps *steps, const struct digest *earlier);

/* Brings `totals` up to date. Returns NULL if nothing recurred. Steps that were resumed may have a
 * single boundary. */
struct steady_state *steps_finish(struct steps *steps);

/* For slow early steps that turn out to be no warm-up. */
void steps_count_warm_up_as_steady(struct steady_state *state);

void steps_free(struct steps *steps);
