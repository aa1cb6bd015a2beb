/* What the user's own lines and functions are for, judged by what they do over the whole run. */
#pragma once

#include "explain/code/thread_groups.h"

struct call_counts {
    uint64_t reads;
    uint64_t read_bytes;
    uint64_t log_writes;
    uint64_t state_writes;
    uint64_t sends; /* on a socket */
    uint64_t launches;
    uint64_t model_launches; /* a part of those */
};

struct line_roles {
    const struct stack_role_table *roles;
    const struct thread_groups *groups;
    VEC(struct call_counts) stacks;
    /* Filled in by line_roles_conclude. */
    VEC(struct call_counts) lines; /* by frame */
    VEC(struct call_counts) functions;
    struct map function_index;
    uint64_t launches;
    uint64_t steps;
};

void line_roles_observe(struct line_roles *line_roles, const struct call *call, enum io_use use);
void line_roles_observe_launches(struct line_roles *line_roles, uint32_t stack, uint64_t count);

/* `steps` is how many the run had: a function must read about that often to count as a loader. */
void line_roles_conclude(struct line_roles *line_roles, uint64_t steps);

/* The purpose of the stack's own line, and of the functions it is in; CAUSE_UNKNOWN for none. */
enum cause line_roles_line_purpose(const struct line_roles *line_roles, uint32_t stack);
enum cause line_roles_function_purpose(const struct line_roles *line_roles, uint32_t stack);

/* Whether a stack is in a function of the user's that is named for loading, and is not the loop. */
bool line_roles_is_named_loader(const struct line_roles *line_roles, uint32_t stack);

bool line_roles_line_launches(const struct line_roles *line_roles, uint32_t stack);
/* Of a trace's stack that is in one. */
bool line_roles_operator_launches(const struct line_roles *line_roles, uint32_t stack);

/* Whether two stacks' lines are in one function. */
bool line_roles_same_function(const struct line_roles *line_roles, uint32_t first, uint32_t second);

/* Whether a stack is in, or called from, the few lines that end with another stack's line. */
bool line_roles_leads_up_to(const struct line_roles *line_roles, uint32_t stack, uint32_t later);

void line_roles_free(struct line_roles *line_roles);
