#include "core/copy.h"
#include "driver/driver.h"

static void *at(CUdeviceptr address) {
    return (void *)(uintptr_t)address;
}

static CUresult allocate(const struct sim_call *call, CUdeviceptr *address, size_t bytes,
                         enum sim_memory_kind kind) {
    void *pointer;
    CUresult result = sim_allocate(call, &pointer, bytes, kind);
    return result == CUDA_SUCCESS ? SIM_ANSWER(address, (uintptr_t)pointer) : result;
}

static CUresult allocate_async(CUdeviceptr *address, size_t bytes) {
    void *pointer;
    CUresult result = sim_allocate_async(&pointer, bytes);
    return result == CUDA_SUCCESS ? SIM_ANSWER(address, (uintptr_t)pointer) : result;
}

static CUresult pointer_attribute(void *value, CUpointer_attribute which, CUdeviceptr address) {
    struct sim_allocation allocation = sim_allocation_at(at(address));
    if (!allocation.base)
        return CUDA_ERROR_INVALID_VALUE;
    switch (which) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return SIM_ANSWER((CUcontext *)value, (CUcontext)allocation.device);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return SIM_ANSWER((CUdeviceptr *)value, address);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return SIM_ANSWER((int *)value, allocation.device->index);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return SIM_ANSWER((unsigned *)value, allocation.kind == SIM_PINNED ? CU_MEMORYTYPE_HOST
                                                                           : CU_MEMORYTYPE_DEVICE);
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

/* clang-format off */
DRIVER(cuMemAlloc_v2, (CUdeviceptr *address, size_t bytes),
    allocate(&call, address, bytes, SIM_DEVICE))
DRIVER(cuMemAllocManaged, (CUdeviceptr *address, size_t bytes, unsigned flags),
    allocate(&call, address, bytes, SIM_MANAGED))
DRIVER(cuMemAllocHost_v2, (void **pointer, size_t bytes),
    sim_allocate(&call, pointer, bytes, SIM_PINNED))
DRIVER(cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags),
    sim_allocate(&call, pointer, bytes, SIM_PINNED))
DRIVER(cuMemFree_v2, (CUdeviceptr address), sim_free(&call, at(address)))
DRIVER(cuMemFreeHost, (void *pointer), sim_free(&call, pointer))
DRIVER_PTSZ(cuMemAllocAsync, (CUdeviceptr *address, size_t bytes, CUstream stream),
    allocate_async(address, bytes))
DRIVER_PTSZ(cuMemFreeAsync, (CUdeviceptr address, CUstream stream), sim_free_async(at(address)))
DRIVER(cuMemHostRegister_v2, (void *pointer, size_t bytes, unsigned flags),
    sim_register_host(pointer, bytes))
DRIVER(cuMemHostUnregister, (void *pointer), sim_unregister_host(pointer))
DRIVER(cuMemGetInfo_v2, (size_t *free_bytes, size_t *total), sim_memory_info(free_bytes, total))
DRIVER_NO_CONTEXT(cuPointerGetAttribute,
    (void *value, CUpointer_attribute which, CUdeviceptr address),
    pointer_attribute(value, which, address))

#define COPY(name, async_name, target_type, source_type)                                           \
    DRIVER_PTDS(name, (target_type target, source_type source, size_t bytes),                      \
        sim_copy(&call, sim_span((void *)target, (void *)source, bytes), NULL, SIM_SYNC))          \
    DRIVER_PTSZ(async_name, (target_type target, source_type source, size_t bytes, CUstream stream),\
        sim_copy(&call, sim_span((void *)target, (void *)source, bytes), stream, SIM_ASYNC))

COPY(cuMemcpy, cuMemcpyAsync, CUdeviceptr, CUdeviceptr)
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *)
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, CUdeviceptr)
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr)

#define MEMSET(name, async_name, type, repeater)                                                   \
    DRIVER_PTDS(name, (CUdeviceptr target, type value, size_t count),                              \
        sim_memset(&call, sim_span(at(target), NULL, count * sizeof value), value * repeater, NULL))\
    DRIVER_PTSZ(async_name, (CUdeviceptr target, type value, size_t count, CUstream stream),       \
        sim_memset(&call, sim_span(at(target), NULL, count * sizeof value), value * repeater,      \
                   stream))

MEMSET(cuMemsetD8_v2, cuMemsetD8Async, unsigned char, 0x01010101U)
MEMSET(cuMemsetD16_v2, cuMemsetD16Async, unsigned short, 0x00010001U)
MEMSET(cuMemsetD32_v2, cuMemsetD32Async, unsigned, 1U)
