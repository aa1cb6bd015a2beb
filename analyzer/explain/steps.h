/* Keeps one device's running totals, and copies of them at its first and last steady step. Work is
 * examined in batches, so memory is bounded; each batch may nominate a different step, as when a
 * long evaluation comes before training, and the best nominee is chosen at the end. */
#ifndef GPUWHY_EXPLAIN_STEPS_H
#define GPUWHY_EXPLAIN_STEPS_H

#include "explain/accounts.h"
#include "explain/period.h"

/* The totals at the start of a steady step. */
struct milestone {
    uint64_t step;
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

    /* The first boundary, and the steps from there that were taken for a warm-up. */
    totals at_first;
    VEC(int64_t) warm_up_durations;
    size_t first_of_all_in_batch;
    size_t first_in_batch;
    size_t last_in_batch;
};

struct steps {
    bool is_warm; /* the job had got going before its first recorded work */
    totals totals;
    VEC(struct marker) markers;
    VEC(struct charge) charges;
    VEC(struct steady_state) nominees;
};

/* In order of time: all that came before a piece of work is charged before it is marked. */
void steps_charge(struct steps *steps, struct charge_set *set);
void steps_mark(struct steps *steps, struct marker marker);

/* Brings `totals` up to date. Returns NULL if nothing recurred. */
struct steady_state *steps_finish(struct steps *steps);

/* For slow early steps that turn out to be no warm-up. */
void steps_count_warm_up_as_steady(struct steady_state *state);

void steps_free(struct steps *steps);

#endif
