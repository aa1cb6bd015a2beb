/* From classified shares to the figures of a report. */
#pragma once

#include "explain/ledger/classify.h"
#include "results/site.h"

struct classified {
    const struct stack_role_table *roles;
    const struct accounts *accounts;
    const share_list *shares;
    const struct thread_groups *groups;
    allocations *kept; /* for what a report points into; NULL to leave that out */
};

static inline const struct account *account_of(const struct classified *classified,
                                               const struct share *share) {
    return &classified->accounts->list.items[share->account];
}

void period_add(struct period_summary *summary, const struct classified *classified);
struct period_summary period_between(const struct line_roles *line_roles,
                                     const struct accounts *accounts, const totals *earlier,
                                     const totals *later, double crowding);
