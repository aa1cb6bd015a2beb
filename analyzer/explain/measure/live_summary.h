/* What a running job's devices have been doing lately. */
#pragma once

#include "results/report.h"

#define GLANCE_LENGTH (10 * SECOND)

#define GLANCE_STATES(X)                                                                           \
    X(GLANCE_WORKING, "working")                                                                   \
    X(GLANCE_PAUSED, "paused")                                                                     \
    X(GLANCE_UNFINISHED, "unfinished_work")                                                        \
    X(GLANCE_BETWEEN_CELLS, "between_cells")                                                       \
    X(GLANCE_BETWEEN_WINDOWS, "between_windows")                                                   \
    X(GLANCE_UNSEEN, "unseen")                                                                     \
    X(GLANCE_ENDED, "ended")

enum glance_state { GLANCE_STATES(CAUSE_ENUMERATOR) GLANCE_STATE_COUNT };

struct glance {
    enum glance_state state;
    /* Its period is empty if there are no figures. Time with missing records is no part of it. */
    struct device_report device;
    const char *card_uuid;      /* of the card that a MIG instance is on; else the device's own */
    int64_t age_ns;             /* from the end of that period to the latest event */
    int64_t missing_ns;         /* in which work may have run that is not on record */
    int64_t waited_ns;          /* in a pause, or for unfinished work */
    struct stuck_thread driver; /* meanwhile; its `tid` is 0 if that is not known */
};

enum host_state { HOST_RECORDING, HOST_QUIET, HOST_ENDED, HOST_DIED, HOST_DAMAGED };

/* One collector's recording. Its texts belong to the analysis. */
struct host_glance {
    enum host_state state;
    const char *name;
    const char *recording; /* the name of the collector's folder */
    const char *title;
    int64_t quiet_ns; /* since the recording last grew */
    int64_t running_ns;
    gpu_list gpus;
    VEC(struct glance) devices;
};

typedef VEC(struct host_glance) job_glance;

struct analysis;

/* Fills in what the events say. The analysis must be live, and may be finished. */
void glance_take(struct host_glance *host, struct analysis *analysis);

static inline bool glance_has_figures(const struct glance *glance) {
    return report_period(&glance->device)->window_ns > 0;
}

void job_glance_free(job_glance *job);
