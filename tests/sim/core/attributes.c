/* What a GPU says about itself: an A100 or an H100, but clocked at 1 GHz so that cycles are ns. */
#include "core/device.h"

#include <stdio.h>

#define ATTRIBUTE(name) [CU_DEVICE_ATTRIBUTE_##name]

static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    ATTRIBUTE(MAX_THREADS_PER_BLOCK) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_X) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_Y) = 1024,
    ATTRIBUTE(MAX_BLOCK_DIM_Z) = 64,
    ATTRIBUTE(MAX_GRID_DIM_X) = INT32_MAX,
    ATTRIBUTE(MAX_GRID_DIM_Y) = 65535,
    ATTRIBUTE(MAX_GRID_DIM_Z) = 65535,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK) = 49152,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 166912,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 167936,
    ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK) = 1024,
    ATTRIBUTE(TOTAL_CONSTANT_MEMORY) = 65536,
    ATTRIBUTE(WARP_SIZE) = 32,
    ATTRIBUTE(MAX_PITCH) = INT32_MAX,
    ATTRIBUTE(MAX_REGISTERS_PER_BLOCK) = 65536,
    ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
    ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR) = 2048,
    ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR) = 32,
    ATTRIBUTE(CLOCK_RATE) = 1000000,
    ATTRIBUTE(MEMORY_CLOCK_RATE) = 1215000,
    ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH) = 5120,
    ATTRIBUTE(L2_CACHE_SIZE) = 40 << 20,
    ATTRIBUTE(TEXTURE_ALIGNMENT) = 512,
    ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = 8,
    ATTRIBUTE(COMPUTE_CAPABILITY_MINOR) = 0,
    ATTRIBUTE(ASYNC_ENGINE_COUNT) = 2,
    ATTRIBUTE(CAN_MAP_HOST_MEMORY) = 1,
    ATTRIBUTE(CONCURRENT_KERNELS) = 1,
    ATTRIBUTE(COOPERATIVE_LAUNCH) = 1,
    ATTRIBUTE(HOST_REGISTER_SUPPORTED) = 1,
    ATTRIBUTE(MANAGED_MEMORY) = 1,
    ATTRIBUTE(STREAM_PRIORITIES_SUPPORTED) = 1,
    ATTRIBUTE(UNIFIED_ADDRESSING) = 1,
};

static const int fast_attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 232448,
    ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 233472,
    ATTRIBUTE(L2_CACHE_SIZE) = 50 << 20,
    ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR) = 9,
};

int sim_gpu_attribute(const struct sim_gpu *gpu, int attribute) {
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)
        return gpu->card->number + 1;
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        return gpu->multiprocessors;
    /* A caller built with newer headers may ask for features that these do not know. */
    if (attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return 0;
    return gpu->is_fast && fast_attributes[attribute] ? fast_attributes[attribute]
                                                      : attributes[attribute];
}

CUresult sim_device_attribute(int *value, int attribute, int index) {
    if (!sim_device_at(index))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!value || attribute <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    *value = sim_gpu_attribute(sim_device_at(index)->gpu, attribute);
    return CUDA_SUCCESS;
}

CUresult sim_device_bus_id(char *text, int size, int index) {
    int bus;
    CUresult result = sim_device_attribute(&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, index);
    if (result == CUDA_SUCCESS)
        snprintf(text, size, "0000:%02X:00.0", bus);
    return result;
}
