/* Keeps one device's running totals, and copies of them at its first and last steady step. Work is
 * examined in batches, so memory is bounded; each batch may propose a different step, as when a
 * long evaluation comes before training, and the best candidate is chosen at the end. */
#pragma once

#include "explain/steps/step_log.h"

/* What repeats after an optimizer's steps is the job itself only if it is this much longer. */
#define FAR_LONGER 5

/* In order of time: all that came before a piece of work is charged before it is marked. */
void steps_charge(struct steps *steps, struct charge_set *set);

/* Returns the marker, whose meaning is left to be filled in. */
struct marker *steps_mark(struct steps *steps, int64_t time, uint64_t key, enum step_basis basis);

/* Work may have gone unseen here, or a cell has ended, so the step in progress is not to be
 * counted. */
void steps_break(struct steps *steps);

/* For steps that were counted and not traced. */
void steps_pass_counted(struct steps *steps, struct steady_state *candidate, uint64_t count,
                        int64_t time);

/* The mean of the likeliest steps so far, or 0. */
int64_t steps_usual_ns(const struct steps *steps);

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
