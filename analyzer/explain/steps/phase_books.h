/* Moves a batch's charges to the accounts of their phases, and counts each phase's steps and
 * passes. Work is of its own phase, and a gap of the phase of the work that ends it. */
#pragma once

#include "explain/steps/phase_visits.h"

/* The starts of the last work before a change of phase, or a save, and of the first after it. */
struct phase_change {
    int64_t before;
    int64_t after;
    uint8_t phase;
    bool follows_save;
};

typedef VEC(uint32_t) stack_ids;

/* The commonest number of steps from one pass to the next, by majority vote. */
struct pass_interval {
    uint64_t last_pass;
    uint64_t steps;
    uint64_t lead;
    bool is_broken; /* steps have passed untraced since the last pass */
};

struct launches_by_phase {
    uint64_t counts[PHASE_CHECKPOINT];
};

struct phase_books {
    struct phase_visits visits;
    size_t next_visit;
    size_t next_marker;
    uint64_t optimizer_steps;
    uint64_t steps[LOOP_PHASES];
    struct pass_interval intervals[LOOP_PHASES]; /* in the optimizer's steps */
    struct pass_interval lengths[LOOP_PHASES];   /* in the phase's own */
    uint32_t forward_site;
    int64_t last_time;
    uint8_t work_phase;   /* of the last marker */
    uint8_t loop_phase;   /* likewise, but never a save's */
    unsigned open_passes; /* a bit for each phase */
    stack_ids calls;      /* of the model, in the step that a phase other than training is at */
    stack_ids backwards;  /* since the last optimizer's step */
    VEC(uint32_t) twins[LOOP_PHASES]; /* by account, plus one */
    VEC(struct launches_by_phase) stacks;
    VEC(struct phase_change) changes; /* the first so many; before them all is training */
    int64_t changes_until;            /* 0 if those are all */
};

void phase_books_open(struct phase_books *books, const struct marker *markers, size_t count);

/* For each marker in turn, with the charges that lead up to it, and then with NULL for those after
 * the last. The counts go straight into `sum`. */
void phase_books_enter(struct phase_books *books, const struct marker *marker,
                       struct booking *charges, size_t count, totals *sum);

/* A bit for each phase that a stack's launches may be of; none if it is not known. */
unsigned phase_books_recall(const struct phase_books *books, uint32_t stack);

/* Between windows: the job has launched in a phase, or saved. */
void phase_books_pass(struct phase_books *books, uint8_t phase, totals *sum);

/* And it has paused before launching in one. */
void phase_books_pause(struct phase_books *books, uint8_t phase, struct booking *charges,
                       size_t count, totals *sum);

void phase_books_free(struct phase_books *books);
