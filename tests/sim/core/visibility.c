/* CUDA_DEVICE_ORDER and CUDA_VISIBLE_DEVICES. */
#include "core/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool order_cards(const struct sim_gpu **ordered) {
    const struct sim_machine *machine = sim_machine();
    const char *order = getenv("CUDA_DEVICE_ORDER");
    bool by_bus = order && strcmp(order, "PCI_BUS_ID") == 0;
    for (int fast_ones = 1; fast_ones >= 0; fast_ones--)
        for (int i = 0; i < machine->card_count; i++)
            if ((machine->gpus[i].is_fast && !by_bus) == fast_ones)
                *ordered++ = &machine->gpus[i];
    return by_bus || !order || !*order || strcmp(order, "FASTEST_FIRST") == 0;
}

/* The older name of an instance: MIG-GPU-<card>/<GPU instance>/<compute instance>. */
static bool is_path_of(const struct sim_gpu *gpu, const char *entry, size_t length) {
    char path[2 * SIM_UUID_TEXT_SIZE];
    size_t size =
        snprintf(path, sizeof path, "MIG-%s/%d/0", gpu->card->uuid_text, gpu->instance_id);
    return gpu->instance_id && size == length && strncmp(path, entry, length) == 0;
}

/* NULL unless exactly one GPU fits. */
static const struct sim_gpu *find_by_name(const char *entry, size_t length) {
    const struct sim_machine *machine = sim_machine();
    const struct sim_gpu *found = NULL;
    for (const struct sim_gpu *gpu = machine->gpus; gpu < machine->gpus + machine->gpu_count;
         gpu++) {
        if (strncmp(gpu->uuid_text, entry, length) != 0 && !is_path_of(gpu, entry, length))
            continue;
        if (found)
            return NULL;
        found = gpu;
    }
    return found;
}

/* As with strtol, whatever follows the digits is ignored. */
static const struct sim_gpu *find_by_index(const char *entry, const struct sim_gpu **ordered) {
    char *end;
    long index = strtol(entry, &end, 10);
    return end > entry && index >= 0 && index < sim_machine()->card_count ? ordered[index] : NULL;
}

/* The first entry decides whether the list is of indices, of cards' names or of instances'. */
static CUresult parse_list(const char *list, const struct sim_gpu **ordered,
                           const struct sim_gpu **listed, int *count) {
    enum { PREFIX = 4 };
    bool by_name = strncmp(list, "GPU-", PREFIX) == 0 || strncmp(list, "MIG-", PREFIX) == 0;
    for (const char *entry = list;; entry++) {
        size_t length = strcspn(entry, ",");
        if (by_name && strncmp(entry, list, PREFIX) != 0)
            return CUDA_SUCCESS;
        const struct sim_gpu *gpu =
            by_name ? find_by_name(entry, length) : find_by_index(entry, ordered);
        if (!gpu)
            return CUDA_SUCCESS;
        for (int i = 0; i < *count; i++)
            if (listed[i] == gpu)
                return CUDA_ERROR_INVALID_DEVICE;
        listed[(*count)++] = gpu;
        entry += length;
        if (!*entry)
            return CUDA_SUCCESS;
    }
}

/* A split card stands for its first instance, and any instance hides all whole cards. */
static int resolve_instances(const struct sim_gpu **gpus, int count) {
    const struct sim_machine *machine = sim_machine();
    int instances = 0;
    for (int i = 0; i < count; i++) {
        if (gpus[i]->instance_count)
            gpus[instances++] = &machine->gpus[machine->card_count];
        else if (gpus[i]->instance_id)
            gpus[instances++] = gpus[i];
    }
    return instances ? instances : count;
}

CUresult sim_visible_gpus(const struct sim_gpu *visible[SIM_MOST_GPUS], int *count) {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    const struct sim_gpu *ordered[SIM_MOST_CARDS] = {0};
    *count = 0;
    if (!order_cards(list ? ordered : visible))
        return CUDA_ERROR_INVALID_DEVICE;
    int listed = list ? 0 : sim_machine()->card_count;
    CUresult result = list ? parse_list(list, ordered, visible, &listed) : CUDA_SUCCESS;
    if (result != CUDA_SUCCESS)
        return result;
    *count = resolve_instances(visible, listed);
    return *count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}
