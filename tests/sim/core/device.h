/* Starting CUDA, and the devices. Each device has one context, which is the device itself. */
#ifndef SIM_DEVICE_H
#define SIM_DEVICE_H

#include "core/machine.h"

enum { SIM_NULL_STREAM_ID = 7, SIM_LEAST_PRIORITY = 0, SIM_GREATEST_PRIORITY = -5 };

/* A GPU that CUDA can see. */
struct sim_device {
    const struct sim_gpu *gpu;
    _Atomic uint64_t allocated_bytes;
    uint32_t index, context_id;
    _Atomic uint32_t enabled_peers; /* A bit for each ordinal. */
    _Atomic bool context_active;
    /* Guarded by the timeline's lock. */
    bool blocking_stream_in_backlog;
    CUstream null_stream;
    uint64_t busy_until, blocking_streams_busy_until;
};

/* The core speaks CUresult throughout: the runtime gives the same numbers the same meanings. */
CUresult sim_start(void);
CUresult sim_start_status(void);
bool sim_is_started(void);
bool sim_forked_after_start(void);

int sim_device_count(void);
/* NULL for an ordinal that does not exist. */
struct sim_device *sim_device_at(int index);
/* The device whose context is current on this thread, or NULL. */
struct sim_device *sim_current_device(void);
void sim_set_current_device(struct sim_device *device);
void sim_activate_context(struct sim_device *device);

CUresult sim_can_access_peer(int *can, int index, int peer_index);
/* For the current device. */
CUresult sim_set_peer_access(int peer_index, bool enable);

CUresult sim_device_attribute(int *value, int attribute, int index);
CUresult sim_device_bus_id(char *text, int size, int index);

#endif
