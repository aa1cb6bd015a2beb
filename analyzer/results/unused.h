/* Why a job never used the GPU. */
#pragma once

#include "model/survey.h"
#include "results/site.h"
#include "util/vec.h"

/* In the order in which a job meets them. */
enum blocker_kind {
    BLOCKER_CPU_BUILD,
    BLOCKER_MIXED_BUILDS,
    BLOCKER_CPU_BUILD_FIRST, /* ahead of a CUDA build */
    BLOCKER_LINKED_LIBRARY,
    BLOCKER_STUB_FIRST, /* ahead of the driver */
    BLOCKER_DRIVER_OFF_PATH,
    BLOCKER_BARE_CONTAINER,
    BLOCKER_NO_DRIVER,
    BLOCKER_BROKEN_DRIVER,
    BLOCKER_NO_GPU,
    BLOCKER_OLD_DRIVER,
    BLOCKER_HIDDEN,
    BLOCKER_JAX_PLATFORMS,
    BLOCKER_OPENED_LIBRARY,
    /* These are what is left when there is no blocker. */
    BLOCKER_NEVER_ASKED,
    BLOCKER_UNKNOWN,
};

struct blocker {
    enum blocker_kind kind;
    const struct build *build;         /* or NULL */
    const struct library_fault *fault; /* for the two kinds that are about one */
};

typedef VEC(struct blocker) blocker_list;

/* The `number` of a NOTE_NO_CUDA: why the GPU may have worked unseen. */
enum unused_note {
    UNUSED_NOT_SEEN_TO_START,
    UNUSED_CALLS_FAILED,
    UNUSED_INJECTION_LOST,
    UNUSED_INJECTION_IGNORED,
    UNUSED_GPU_OPEN,
    UNUSED_UNRECORDED_CHILD,
    UNUSED_OTHER_GPU,
    UNUSED_HANDED_ON,
    UNUSED_OWN_FILES,
    /* Plus a blocker_kind: one that is likely, in a recording that allows no verdict. */
    UNUSED_LIKELY_BLOCKER,
};

/* Of one host. It points into itself, and so stays where it was allocated. */
struct setup_check {
    struct survey survey;
    const struct build *build; /* that the job chiefly ran, or NULL */
    blocker_list blockers;     /* never empty; the first is the reason */
    struct site visible_site;  /* where the job set CUDA_VISIBLE_DEVICES */
    struct site failed_site;
};

struct unused {
    bool is_in_doubt;
    struct setup_check *check; /* owned; the most telling, or NULL */
};

void setup_check_free(struct setup_check *check);
