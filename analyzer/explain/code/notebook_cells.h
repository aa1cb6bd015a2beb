/* When a notebook's kernel waits for its next cell. That time is the user's, not the job's. */
#pragma once

#include "explain/code/stack_roles.h"
#include "model/events.h"

struct rest {
    int64_t start;
    int64_t end;
};

/* A thread that runs cells. */
struct shell {
    uint32_t thread;
    VEC(struct rest) rests; /* in order; never empty */
};

typedef VEC(struct shell) shell_list;

#define ANY_SHELL UINT32_MAX

/* For a poll, whether or not it has returned. */
void cells_observe(shell_list *shells, struct stack_role_table *roles, const struct call *call);

/* Whether a thread waited for a cell at some time between these two. */
bool cells_rested(const shell_list *shells, uint32_t thread, int64_t from, int64_t to);

/* Of the rests that ended before that, only the last is still needed. */
void cells_retire(shell_list *shells, int64_t before);

void cells_free(shell_list *shells);
