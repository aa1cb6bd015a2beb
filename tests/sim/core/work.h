/* One device operation: a kernel, a memset or a copy. */
#ifndef SIM_WORK_H
#define SIM_WORK_H

#include "core/formula.h"
#include "core/memory.h"

enum sim_work_kind { SIM_KERNEL, SIM_MEMSET, SIM_H2D, SIM_D2H, SIM_D2D };

struct sim_shape {
    uint32_t grid[3], block[3], shared_bytes;
};

/* What a kernel's code asks of a multiprocessor. */
struct sim_kernel_needs {
    uint32_t registers, static_shared_bytes;
    bool tensor_cores;
};

/* Rows of `width` bytes. A plain copy or memset has one row. */
struct sim_region {
    void *target;
    const void *source;
    size_t width, height, target_pitch, source_pitch;
};

/* A kernel whose end depends on other ranks. */
struct sim_rendezvous {
    /* Gives the end, or zero to be asked again. It runs under the timeline's lock. */
    uint64_t (*find_end)(struct sim_rendezvous *self, uint64_t start_ns);
};

struct sim_work {
    enum sim_work_kind kind;
    const char *name; /* Never freed. */
    uint64_t duration_ns, bytes;
    struct sim_shape shape;
    struct sim_kernel_needs needs;
    struct sim_formula formula;
    struct sim_region region;
    enum sim_memory_kind source_kind, target_kind;
    const struct sim_device *source_device, *target_device;
    uint32_t pattern; /* Of a memset. */
    bool asynchronous, caller_waits;
    struct sim_rendezvous *rendezvous;
    void *trace; /* The observer's, for work that it saw without times. */
    /* Set on submission. The times stay zero while it is in the backlog, or if a graph captured it.
     */
    const struct sim_device *device;
    uint32_t stream_id, correlation_id, graph_id, node_index;
    uint64_t start_ns, end_ns;
};

static inline bool sim_is_peer_copy(const struct sim_work *work) {
    return work->kind == SIM_D2D && work->source_device && work->target_device &&
           work->source_device != work->target_device;
}

#endif
