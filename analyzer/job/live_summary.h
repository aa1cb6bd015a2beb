/* What a running job's devices have been doing lately. */
#pragma once

#include "results/device.h"
#include "results/hang.h"

#define LIVE_PERIOD (10 * SECOND)

#define LIVE_STATES(X)                                                                             \
    X(LIVE_WORKING, "working")                                                                     \
    X(LIVE_PAUSED, "paused")                                                                       \
    X(LIVE_UNFINISHED, "unfinished_work")                                                          \
    X(LIVE_BETWEEN_CELLS, "between_cells")                                                         \
    X(LIVE_BETWEEN_WINDOWS, "between_windows")                                                     \
    X(LIVE_UNSEEN, "unseen")                                                                       \
    X(LIVE_ENDED, "ended")

enum live_state { LIVE_STATES(CAUSE_ENUMERATOR) LIVE_STATE_COUNT };

struct live_device {
    enum live_state state;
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
struct live_host {
    enum host_state state;
    const char *name;
    const char *recording; /* the name of the collector's folder */
    const char *title;
    int64_t quiet_ns; /* since the recording last grew */
    int64_t running_ns;
    gpu_list gpus;
    VEC(struct live_device) devices;
};

typedef VEC(struct live_host) live_job;

struct analysis;

/* Fills in what the events say. The analysis must be live, and may be finished. */
void live_summarize(struct live_host *host, struct analysis *analysis);

static inline bool live_has_figures(const struct live_device *live) {
    return report_period(&live->device)->window_ns > 0;
}

void live_job_free(live_job *job);
