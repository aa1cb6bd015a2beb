/* What the user's own lines and functions are for, judged by what they do over the whole run. */
#pragma once

#include "explain/code/thread_groups.h"
#include "explain/code/io_use.h"
#include "explain/code/stack_roles.h"
#include "util/map.h"

struct habit {
    uint64_t reads;
    uint64_t read_bytes;
    uint64_t log_writes;
    uint64_t state_writes;
    uint64_t sends; /* on a socket */
    uint64_t launches;
};

struct habits {
    const struct trait_table *traits;
    const struct crews *crews;
    VEC(struct habit) stacks;
    /* Filled in by habits_conclude. */
    VEC(struct habit) lines; /* by frame */
    VEC(struct habit) functions;
    struct map function_index;
    uint64_t launches;
    uint64_t steps;
};

void habits_observe(struct habits *habits, const struct call *call, enum io_use use);
void habits_observe_launches(struct habits *habits, uint32_t stack, uint64_t count);

/* `steps` is how many the run had: a function must read about that often to count as a loader. */
void habits_conclude(struct habits *habits, uint64_t steps);

/* The purpose of the stack's own line, and of the functions that it is in; CAUSE_UNKNOWN for none.
 */
enum cause habits_line_purpose(const struct habits *habits, uint32_t stack);
enum cause habits_function_purpose(const struct habits *habits, uint32_t stack);

/* Whether a stack is in a function of the user's that is named for loading, and is not the loop. */
bool habits_is_named_loader(const struct habits *habits, uint32_t stack);

bool habits_line_launches(const struct habits *habits, uint32_t stack);

/* Whether two stacks' lines are in one function. */
bool habits_same_function(const struct habits *habits, uint32_t first, uint32_t second);

/* Whether a stack is in, or called from, the few lines that end with another stack's line. */
bool habits_leads_up_to(const struct habits *habits, uint32_t stack, uint32_t later);

void habits_free(struct habits *habits);
