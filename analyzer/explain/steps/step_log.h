/* One device's markers and charges, in order of time, and the steady states found among them. */
#pragma once

#include "explain/steps/accounts.h"
#include "explain/steps/phase_books.h"
#include "explain/steps/profile.h"
#include "explain/steps/step_period.h"
#include "model/history.h"

/* The totals at the start of a steady step. */
struct milestone {
    uint64_t step;
    int64_t time;
    totals totals;
};

/* For counting the steps between windows. The units are of the phase that the steps are in. */
struct step_size {
    uint8_t phase;
    uint64_t steps; /* that were traced whole */
    double units[UNIT_COUNT];
    double at_end[UNIT_COUNT]; /* the device's, at the last boundary */
    bool has_stopped;          /* a window has long had work, but no boundary */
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
    bool is_counted; /* since its last traced boundary, by its size */
    struct step_size size;

    /* The first boundary, and the steps from there that were taken for a warm-up. */
    totals at_first;
    VEC(int64_t) warm_up_durations;
    size_t first_of_all_in_batch;
    size_t first_in_batch;
    size_t last_in_batch;
    size_t mended_in_batch;
};

/* For a live view: see live_steps.h. */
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
    struct phase_books phases;
    struct profile profile;
    double units[LOOP_PHASES][UNIT_COUNT];
    double units_at_window[LOOP_PHASES][UNIT_COUNT]; /* where the latest one opened */
    enum unit unit;                                  /* that steps between windows are counted in */
    totals totals;
    VEC(struct marker) markers;
    VEC(struct booking) charges;
    VEC(struct steady_state) candidates;
};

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
static inline void steps_sum(const struct steps *steps, size_t from, size_t to, totals *sum) {
    for (size_t i = from; i < to; i++) {
        struct booking booking = steps->charges.items[i];
        VEC_EXTEND(sum, (size_t)booking.account + 1);
        struct amount *total = &sum->items[booking.account];
        if (booking.count < BOOKING_OF_COUNT)
            amount_add(total, (struct amount){(int64_t)booking.value, booking.count, 0});
        else
            *(booking.count == BOOKING_OF_COUNT ? &total->count : &total->bytes) += booking.value;
    }
}

/* How many steps the work since `from` would make. */
static inline double steps_in(const struct steps *steps, const struct step_size *size,
                              const double from[UNIT_COUNT]) {
    double units = steps->units[size->phase][steps->unit] - from[steps->unit];
    return MIN(MAX(units * (double)size->steps / MAX(size->units[steps->unit], 1), 0), UINT32_MAX);
}
