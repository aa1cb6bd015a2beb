/* A recording or trace that lay with the job, but is of another. */
#pragma once

#include "util/vec.h"

#include <stdint.h>

enum passing { PASSED_OTHER_JOB, PASSED_WITHOUT_GPU };

/* Owns its texts. */
struct passed_over {
    char *name;
    int64_t recorded; /* by the wall clock; 0 if that is not known */
    enum passing reason;
    char *title; /* of one that is later, and had no GPU work; else NULL */
};

typedef VEC(struct passed_over) passed_over_list;
