/* A card as nvidia-smi lists it, or a MIG instance of one. */
#pragma once

#include "util/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define GPU_TEXT_BYTES 96

struct gpu {
    uint32_t index; /* nvidia-smi's; for an instance, that of its card */
    char name[GPU_TEXT_BYTES];
    char uuid[GPU_TEXT_BYTES]; /* "GPU-..." or "MIG-..."; empty if it cannot be read */
    uint64_t memory_bytes;     /* 0 if it cannot be read */
    bool is_divided;           /* a card in MIG mode, whose instances follow it in a list */
    bool is_instance;
    uint32_t instance_index; /* nvidia-smi's "MIG Dev" */
    uint32_t gpu_instance;
    uint32_t compute_instance;
    void *handle; /* NVML's */
};

typedef VEC(struct gpu) gpu_list;
