/* Why a job never used the GPU. */
#pragma once

#include "model/survey.h"
#include "results/site.h"
#include "util/vec.h"

/* Something that stands between a job and a GPU. */
struct blocker {
    const struct diagnosis *diagnosis;
    const struct build *build; /* or NULL */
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
    /* Its `text` is a blocker that is likely, in a recording that allows no verdict. */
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
