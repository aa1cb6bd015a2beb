/* The steps and the start-up that an imported trace's ranges mark out. They hold for all of a
 * process's threads, since autograd launches from one of its own. */
#pragma once

#include "explain/code/stack_roles.h"
#include "model/events.h"

struct trace_range {
    int64_t start;
    int64_t end;
    uint32_t process;
    uint32_t frame;
};

typedef VEC(struct trace_range) trace_range_list;

struct trace_ranges {
    const struct stack_role_table *roles;
    trace_range_list steps; /* by process, then time, once settled */
    trace_range_list startup;
};

void trace_ranges_observe(struct trace_ranges *ranges, const struct span *span);

/* Keeps, of the ranges that could be steps, those of the one name most likely to be. */
void trace_ranges_settle(struct trace_ranges *ranges);

/* The range of one of the lists in which a submission was made, or NULL. */
const struct trace_range *trace_ranges_find(const struct trace_ranges *ranges,
                                            const trace_range_list *list,
                                            const struct submission *submission);

void trace_ranges_free(struct trace_ranges *ranges);
