/* A live view's steps. Its markers and charges slide along; a report's close in batches. */
#pragma once

#include "explain/steps/step_log.h"

/* Whole steps, or with none just the latest work. */
struct live_steps {
    enum step_basis basis;
    uint64_t steps;
    int64_t start;
    int64_t end;
    totals totals; /* to be freed by the caller */
};

/* Goes back by `length`, and on to the start of the step there, but never over a break. */
struct live_steps live_steps_measure(struct steps *steps, int64_t length);

/* Reduces the older half to the totals of its last few steps. */
void live_steps_make_room(struct steps *steps);

void live_steps_break(struct steps *steps);
