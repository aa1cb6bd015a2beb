/* Holds what gpuwhy said of the workloads against what they know. No check depends on speed. */
#pragma once

#include "selftest/observation.h"
#include "selftest/workloads.h"

struct trial {
    bool is_done;
    struct truth truth;
    struct observation seen;
};

enum check_id {
    CHECK_WORKLOADS,
    CHECK_INJECTION,
    CHECK_CUPTI,
    CHECK_HOOKS,
    CHECK_LOST_EVENTS,
    CHECK_EXIT_FLUSH,
    CHECK_BUSY_TIME,
    CHECK_IDLE_TIME,
    CHECK_CAUSES,
    CHECK_COUNT,
};

enum check_outcome { NOT_CHECKED, CHECK_PASSED, CHECK_FAILED };

struct check {
    enum check_outcome outcome;
    char *detail; /* NULL if there is nothing to say */
};

struct selftest {
    struct trial trials[WORKLOAD_COUNT];
    char *problem; /* why the workloads stopped early, or NULL */

    struct check checks[CHECK_COUNT];
    /* 0 where unknown. */
    int64_t bare_launch_ns;
    int64_t recorded_launch_ns;
    bool passed;
};

/* Fills in all that follows `problem`. */
void selftest_judge(struct selftest *selftest);
void selftest_free(struct selftest *selftest);

const char *check_name(enum check_id check);
