/* Lists of time by stack, which reports point into. */
#pragma once

#include "explain/measure/period_totals.h"
#include "results/stack_times.h"

typedef VEC(struct stack_time) stack_list;

void stack_list_add(stack_list *list, const struct classified *classified,
                    const struct share *share);

/* Merges the entries of each stack, and hands the list over to the analysis. */
struct stack_times stack_list_finish(stack_list *list, const struct classified *classified);
