/* Works out which GPU each of a process's device ids stands for. Its work, CUPTI's descriptions and
 * the driver's list come in any order, so a device is defined again as more is learnt. */
#pragma once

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
};

struct client;

/* Takes in the driver's list, and starts NVML once CUDA has started. */
void client_gpus_update(struct client *client);

void client_gpus_describe(struct client *client, const struct record_device *record);

/* The recording's device for the work with this id, which is added if it is new. */
uint32_t client_gpus_device(struct client *client, uint32_t id);

/* For a process that has ended. Frees its lists. */
void client_gpus_leave(struct client *client);
