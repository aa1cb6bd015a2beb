/* A stretch of the host's time, stack by stack. */
#pragma once

#include "model/signs.h"

/* What the source says of a stack's statement, and of what becomes of its result. */
enum code_fact {
    CODE_GIVES_ACTION = 1, /* that an environment is stepped with */
    CODE_ENDS_LOOP = 2,
    CODE_FEEDS_GPU = 4,
    CODE_UPDATES_TENSOR = 8,
    CODE_ONLY_REPORTS = 16, /* the result is printed or logged, and has no other use */
    CODE_STEPS_ENVIRONMENT = 32,
    CODE_MAKES_TENSOR = 64, /* of a list or array that is there already */
    CODE_RUNS_PROGRAM = 128,
    CODE_TESTS_FOR_NANS = 256,
    CODE_SYNCHRONIZES = 512,
    CODE_HIDES_READ_BACK = 1024, /* it names no call that copies or waits */
    CODE_IN_LIBRARY = 2048,      /* a library's own, other than the framework's */
};

struct stack_time {
    uint32_t stack;
    uint32_t site;   /* a frame, or 0 */
    uint32_t callee; /* the library's frame in which the site spends this time, or 0 */
    uint32_t facts;  /* only where they bear on the fix */
    int64_t ns;
};

#define CODE_SPANS_MAX 8

/* Lines of one file that do one job, and all that they call. */
struct code_part {
    uint32_t file;
    struct line_span {
        uint32_t first;
        uint32_t last;
    } spans[CODE_SPANS_MAX];
};

bool stack_is_in(const struct catalog *catalog, uint32_t stack, const struct code_part *part);

/* Like its catalog, the list belongs to the analysis. */
struct stack_times {
    const struct catalog *catalog;
    struct stack_time *items;
    size_t count;
};

/* On the stacks that show any of the signs. */
int64_t time_under(const struct stack_times *times, const struct sign *signs);
/* Or that have any of the facts, or are in the code. */
int64_t time_with(const struct stack_times *times, uint32_t facts);
int64_t time_in_code(const struct stack_times *times, const struct code_part *part);

/* NULL and 0 for a stack that has none of this time. */
const struct stack_time *time_at(const struct stack_times *times, uint32_t stack);
uint32_t facts_of(const struct stack_times *times, uint32_t stack);
