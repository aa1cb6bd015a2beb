/* What is known so far of one process's GPUs. */
#ifndef GPUWHY_COLLECT_CLIENT_GPUS_H
#define GPUWHY_COLLECT_CLIENT_GPUS_H

#include "format.h"
#include "util/vec.h"

#define UUID_BYTES 16

/* As CUPTI describes it, whether or not the process can see it. */
struct described_gpu {
    uint32_t id;
    uint32_t name;
    uint8_t uuid[UUID_BYTES];
    struct chip chip;
};

struct used_gpu {
    uint32_t id; /* in the records of its work */
    uint32_t device;
    bool is_borrowed; /* from another process of the same rank */
    uint32_t chip_facts;
};

struct visible_gpu {
    uint8_t uuid[UUID_BYTES];
};

struct client_gpus {
    VEC(struct described_gpu) described;
    VEC(struct used_gpu) used;
    VEC(struct visible_gpu) visible; /* by CUDA ordinal */
    bool has_started_meter;
};

static inline void client_gpus_free(struct client_gpus *gpus) {
    VEC_FREE(&gpus->described);
    VEC_FREE(&gpus->used);
    VEC_FREE(&gpus->visible);
}

#endif
