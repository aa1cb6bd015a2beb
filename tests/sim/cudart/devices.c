#include "core/stream.h"
#include "cudart/runtime.h"

#include <stdio.h>

static int attribute(int device, enum cudaDeviceAttr which) {
    int value = 0;
    sim_device_attribute(&value, which, device);
    return value;
}

static CUresult describe(struct cudaDeviceProp *properties, int device) {
    if (!sim_device_at(device))
        return CUDA_ERROR_INVALID_DEVICE;
    const struct sim_gpu *gpu = sim_device_at(device)->gpu;
#define GET(name) attribute(device, cudaDevAttr##name)
    struct cudaDeviceProp answer = {
        .uuid = gpu->uuid,
        .totalGlobalMem = gpu->memory_bytes,
        .major = GET(ComputeCapabilityMajor),
        .minor = GET(ComputeCapabilityMinor),
        .multiProcessorCount = GET(MultiProcessorCount),
        .warpSize = GET(WarpSize),
        .maxThreadsPerBlock = GET(MaxThreadsPerBlock),
        .maxThreadsDim = {GET(MaxBlockDimX), GET(MaxBlockDimY), GET(MaxBlockDimZ)},
        .maxGridSize = {GET(MaxGridDimX), GET(MaxGridDimY), GET(MaxGridDimZ)},
        .maxThreadsPerMultiProcessor = GET(MaxThreadsPerMultiProcessor),
        .maxBlocksPerMultiProcessor = GET(MaxBlocksPerMultiprocessor),
        .regsPerBlock = GET(MaxRegistersPerBlock),
        .regsPerMultiprocessor = GET(MaxRegistersPerMultiprocessor),
        .sharedMemPerBlock = GET(MaxSharedMemoryPerBlock),
        .sharedMemPerBlockOptin = GET(MaxSharedMemoryPerBlockOptin),
        .sharedMemPerMultiprocessor = GET(MaxSharedMemoryPerMultiprocessor),
        .reservedSharedMemPerBlock = GET(ReservedSharedMemoryPerBlock),
        .totalConstMem = GET(TotalConstantMemory),
        .memPitch = GET(MaxPitch),
        .textureAlignment = GET(TextureAlignment),
        .l2CacheSize = GET(L2CacheSize),
        .memoryBusWidth = GET(GlobalMemoryBusWidth),
        .pciBusID = GET(PciBusId),
        .asyncEngineCount = GET(AsyncEngineCount),
        .canMapHostMemory = GET(CanMapHostMemory),
        .concurrentKernels = GET(ConcurrentKernels),
        .cooperativeLaunch = GET(CooperativeLaunch),
        .hostRegisterSupported = GET(HostRegisterSupported),
        .managedMemory = GET(ManagedMemory),
        .streamPrioritiesSupported = GET(StreamPrioritiesSupported),
        .unifiedAddressing = GET(UnifiedAddressing),
    };
    snprintf(answer.name, sizeof answer.name, "%s", gpu->name);
    return SIM_ANSWER(properties, answer);
}

static CUresult select_device(int index) {
    struct sim_device *device = sim_device_at(index);
    if (!device)
        return CUDA_ERROR_INVALID_DEVICE;
    sim_activate_context(device);
    sim_set_current_device(device);
    return CUDA_SUCCESS;
}

static CUresult priority_range(int *least, int *greatest) {
    if (least)
        *least = SIM_LEAST_PRIORITY;
    if (greatest)
        *greatest = SIM_GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}

static CUresult entry_point(const struct sim_call *call, const char *name, void **function,
                            unsigned long long flags,
                            enum cudaDriverEntryPointQueryResult *status) {
    if (!name || !function)
        return CUDA_ERROR_INVALID_VALUE;
    bool per_thread = flags == cudaEnableDefault ? call->api->per_thread_stream
                                                 : flags == cudaEnablePerThreadDefaultStream;
    *function = sim_driver_function(name, per_thread);
    if (status)
        *status = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
    return CUDA_SUCCESS;
}

cudaError_t cudaDriverGetVersion(int *version) {
    return runtime_finish(SIM_ANSWER(version, sim_machine()->driver_version));
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    return runtime_finish(SIM_ANSWER(version, SIM_CUDA_VERSION));
}

/* clang-format off */
RUNTIME_NO_CONTEXT(cudaGetDeviceCount, (int *count), SIM_ANSWER(count, sim_device_count()))
RUNTIME_NO_CONTEXT(cudaGetDevice, (int *device),
    SIM_ANSWER(device, sim_current_device() ? sim_current_device()->index : 0))
RUNTIME_NO_CONTEXT(cudaSetDevice, (int device), select_device(device))
RUNTIME_NO_CONTEXT(cudaGetDeviceProperties, (struct cudaDeviceProp *properties, int device),
    describe(properties, device))
RUNTIME_NO_CONTEXT(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr which, int device),
    sim_device_attribute(value, which, device))
RUNTIME_NO_CONTEXT(cudaDeviceGetPCIBusId, (char *text, int size, int device),
    sim_device_bus_id(text, size, device))
RUNTIME_NO_CONTEXT(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
    sim_can_access_peer(can, device, peer))
RUNTIME(cudaDeviceEnablePeerAccess, (int peer, unsigned flags), sim_set_peer_access(peer, true))
RUNTIME(cudaDeviceDisablePeerAccess, (int peer), sim_set_peer_access(peer, false))
RUNTIME_NO_CONTEXT(cudaSetDeviceFlags, (unsigned flags), CUDA_SUCCESS)
RUNTIME(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
    priority_range(least, greatest))
RUNTIME(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value), CUDA_SUCCESS)
RUNTIME(cudaDeviceSynchronize, (void), sim_device_synchronize(&call))
RUNTIME(cudaDeviceReset, (void), sim_device_synchronize(&call))
RUNTIME(cudaProfilerStart, (void), CUDA_SUCCESS)
RUNTIME(cudaProfilerStop, (void), CUDA_SUCCESS)
RUNTIME_PTSZ(cudaGetDriverEntryPoint,
    (const char *name, void **function, unsigned long long flags,
     enum cudaDriverEntryPointQueryResult *status),
    entry_point(&call, name, function, flags, status))
RUNTIME_PTSZ(cudaGetDriverEntryPointByVersion,
    (const char *name, void **function, unsigned version, unsigned long long flags,
     enum cudaDriverEntryPointQueryResult *status),
    entry_point(&call, name, function, flags, status))
