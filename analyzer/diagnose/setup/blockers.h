/* What stands between a job and a GPU. */
#pragma once

#include "model/survey.h"
#include "util/vec.h"

/* In the order in which a job meets them. */
enum hurdle_kind {
    HURDLE_CPU_BUILD,
    HURDLE_MIXED_BUILDS,
    HURDLE_CPU_BUILD_FIRST, /* ahead of a CUDA build */
    HURDLE_LINKED_LIBRARY,
    HURDLE_STUB_FIRST, /* ahead of the driver */
    HURDLE_DRIVER_OFF_PATH,
    HURDLE_BARE_CONTAINER,
    HURDLE_NO_DRIVER,
    HURDLE_BROKEN_DRIVER,
    HURDLE_NO_GPU,
    HURDLE_OLD_DRIVER,
    HURDLE_HIDDEN,
    HURDLE_JAX_PLATFORMS,
    HURDLE_OPENED_LIBRARY,
    /* These are what is left when there is no hurdle. */
    HURDLE_NEVER_ASKED,
    HURDLE_UNKNOWN,
};

struct hurdle {
    enum hurdle_kind kind;
    const struct build *build;         /* or NULL */
    const struct library_fault *fault; /* for the two kinds that are about one */
};

typedef VEC(struct hurdle) hurdle_list;

/* Those of the machine and its variables, and those of one build, which may be NULL. Each keeps the
 * list in order. */
void hurdles_of_machine(const struct survey *survey, hurdle_list *list);
void hurdles_of_build(const struct survey *survey, const struct build *build, hurdle_list *list);

/* A finding's detail; NULL for HURDLE_UNKNOWN. */
const char *hurdle_detail(enum hurdle_kind kind);
