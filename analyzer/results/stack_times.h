/* A stretch of the host's time, stack by stack. */
#pragma once

#include "model/signs.h"

struct stack_time {
    uint32_t stack;
    uint32_t site;   /* a frame, or 0 */
    uint32_t callee; /* the library's frame in which the site spends this time, or 0 */
    int64_t ns;
};

/* Like its catalog, the list belongs to the analysis. */
struct stack_times {
    const struct catalog *catalog;
    const struct stack_time *items;
    size_t count;
};

/* On the stacks that show any of the signs. */
int64_t time_under(const struct stack_times *times, const struct sign *signs);
