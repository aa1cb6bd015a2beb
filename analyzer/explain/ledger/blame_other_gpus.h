/* When each GPU of a process that drives several was working, to tell who waited for whom. */
#pragma once

#include "model/timeline.h"

struct busy_stretch {
    int64_t start;
    int64_t end;
};

struct gpu_activity {
    uint32_t process;
    uint32_t device;
    VEC(struct busy_stretch) stretches; /* the latest, in order */
    VEC(struct work) copies;            /* likewise */
};

struct other_gpus {
    VEC(struct gpu_activity) activities;
    VEC(uint32_t) first_devices; /* by process */
    size_t streams_seen;
};

/* Takes in the work that is ready, before any of it is booked. */
void other_gpus_update(struct other_gpus *gpus, const struct timeline *timeline);

/* Whether the process worked for most of a part of a gap. The device whose gap it is has no work
 * there, so any is another's. */
bool other_gpus_fill(const struct other_gpus *gpus, uint32_t process, int64_t from, int64_t to);

/* For work that was queued by `from` and did not start: the copy between two GPUs that made it wait
 * for the other's work, or NULL. Such a copy waits for both, and both wait for it. */
const struct work *other_gpus_hand_over(const struct other_gpus *gpus, uint32_t process,
                                        const struct work *work, int64_t from);

void other_gpus_free(struct other_gpus *gpus);
