/* What cannot be given its times yet, because a kernel before it waits for another process. All of
 * these need the timeline's lock. */
#ifndef SIM_BACKLOG_H
#define SIM_BACKLOG_H

#include "core/timeline.h"

/* When a stream reaches some point. It is counted, because an event can be recorded again or
 * destroyed while another stream still waits for its earlier record. */
struct sim_moment {
    uint64_t time_ns; /* Zero until it is known. */
    unsigned users;
};

/* Whether the next thing on this stream has to go through the backlog. */
bool sim_backlog_holds(CUstream stream);

/* Gives up the lock for a while. Where `caller_waits`, returns only once the work has its times. */
void sim_backlog_add_works(CUstream stream, struct sim_work *works, size_t count,
                           uint64_t earliest_ns);
struct sim_moment *sim_backlog_add_moment(CUstream stream, uint64_t earliest_ns);
void sim_backlog_add_wait(CUstream stream, struct sim_moment *moment);
/* Frees the stream after its last entry. */
void sim_backlog_add_release(CUstream stream);
void sim_moment_release(struct sim_moment *moment);

/* These give up the lock while they wait. The first also releases the moment. */
uint64_t sim_backlog_await_moment(struct sim_moment *moment);
/* For all that is in the backlog now: on one device, or with NULL on any. */
void sim_backlog_await_device(const struct sim_device *device);
/* One step of a wait for anything else that the backlog changes. */
void sim_backlog_pause(void);

#endif
