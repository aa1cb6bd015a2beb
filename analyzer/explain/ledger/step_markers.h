/* Says of each piece of a device's work what it could mean for finding steps. */
#pragma once

#include "explain/code/trace_ranges.h"
#include "explain/ledger/blame.h"
#include "explain/steps/steps.h"

struct marking {
    const struct trace_ranges *ranges;
    bool in_optimizer;
    uint32_t cell_optimizer; /* the first to step in a notebook's current cell */
    bool saw_startup;        /* work in a range that is named as such */
    const struct trace_range *first_step;
    const struct trace_range *last_step;
    uint64_t annotated_steps;
};

void marking_add(struct marking *marking, struct steps *steps, const struct blame *blame,
                 const struct work *work, bool after_sync);

/* For work that is not to be marked. */
void marking_follow(struct marking *marking, const struct blame *blame, const struct work *work);

/* Steps run from one boundary to the next. A lone annotated one has to end with the window. */
void marking_close(const struct marking *marking, struct steps *steps, int64_t window_end);
