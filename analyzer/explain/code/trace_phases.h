/* The steps and the start-up that an imported trace's ranges mark out. They hold for all of a
 * process's threads, since autograd launches from one of its own. */
#pragma once

#include "explain/code/stack_roles.h"
#include "model/events.h"

struct phase {
    int64_t start;
    int64_t end;
    uint32_t process;
    uint32_t frame;
};

typedef VEC(struct phase) phase_list;

struct phases {
    const struct stack_role_table *roles;
    phase_list steps; /* by process, then time, once settled */
    phase_list startup;
};

void phases_observe(struct phases *phases, const struct span *span);

/* Keeps, of the ranges that could be steps, those of the one name most likely to be. */
void phases_settle(struct phases *phases);

/* The range of one of the lists in which a submission was made, or NULL. */
const struct phase *phases_find(const struct phases *phases, const phase_list *list,
                                const struct submission *submission);

void phases_free(struct phases *phases);
