/* Why a job never used the GPU. */
#pragma once

#include "diagnose/setup/blockers.h"
#include "results/site.h"

struct analysis;
struct report;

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
    /* Plus a hurdle_kind: one that is likely, in a recording that allows no verdict. */
    UNUSED_LIKELY_HURDLE,
};

/* Of one host. It points into itself, and so stays where it was allocated. */
struct diagnosis {
    struct survey survey;
    const struct build *build; /* that the job chiefly ran, or NULL */
    hurdle_list hurdles;       /* never empty; the first is the reason */
    struct site visible_site;  /* where the job set CUDA_VISIBLE_DEVICES */
    struct site failed_site;
};

struct unused {
    bool is_in_doubt;
    struct diagnosis *diagnosis; /* owned; the most telling, or NULL */
};

/* For each analysis, after its capture has been assessed. */
void unused_assess(struct report *report, const struct analysis *analysis, bool input_is_whole);

/* For a report with no devices: whether it is sure that the GPU did no work. */
bool unused_is_certain(const struct report *report);
void unused_free(struct unused *unused);
