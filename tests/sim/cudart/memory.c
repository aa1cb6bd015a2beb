#include "core/copy.h"
#include "cudart/runtime.h"

enum { PITCH_ALIGNMENT = 512 };

static CUresult describe_pointer(struct cudaPointerAttributes *attributes, const void *pointer) {
    static const enum cudaMemoryType types[] = {[SIM_PAGEABLE] = cudaMemoryTypeUnregistered,
                                                [SIM_PINNED] = cudaMemoryTypeHost,
                                                [SIM_DEVICE] = cudaMemoryTypeDevice,
                                                [SIM_MANAGED] = cudaMemoryTypeManaged};
    struct sim_allocation allocation = sim_allocation_at(pointer);
    struct cudaPointerAttributes answer = {
        .type = types[allocation.kind],
        .device = allocation.device ? (int)allocation.device->index : cudaInvalidDeviceId,
        .devicePointer = allocation.kind == SIM_PAGEABLE ? NULL : (void *)pointer,
        .hostPointer = allocation.kind == SIM_DEVICE ? NULL : (void *)pointer,
    };
    return SIM_ANSWER(attributes, answer);
}

static CUresult allocate_pitched(const struct sim_call *call, void **pointer, size_t *pitch,
                                 size_t width, size_t height) {
    if (!pitch)
        return CUDA_ERROR_INVALID_VALUE;
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return sim_allocate(call, pointer, *pitch * height, SIM_DEVICE);
}

static struct sim_region rows(void *target, size_t target_pitch, const void *source,
                              size_t source_pitch, size_t width, size_t height) {
    return (struct sim_region){target, source, width, height, target_pitch, source_pitch};
}

/* clang-format off */
RUNTIME(cudaMalloc, (void **pointer, size_t bytes), sim_allocate(&call, pointer, bytes, SIM_DEVICE))
RUNTIME(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
    allocate_pitched(&call, pointer, pitch, width, height))
RUNTIME(cudaMallocManaged, (void **pointer, size_t bytes, unsigned flags),
    sim_allocate(&call, pointer, bytes, SIM_MANAGED))
RUNTIME(cudaMallocHost, (void **pointer, size_t bytes),
    sim_allocate(&call, pointer, bytes, SIM_PINNED))
RUNTIME(cudaHostAlloc, (void **pointer, size_t bytes, unsigned flags),
    sim_allocate(&call, pointer, bytes, SIM_PINNED))
RUNTIME(cudaFree, (void *pointer), sim_free(&call, pointer))
RUNTIME(cudaFreeHost, (void *pointer), sim_free(&call, pointer))
RUNTIME_PTSZ(cudaMallocAsync, (void **pointer, size_t bytes, cudaStream_t stream),
    sim_allocate_async(pointer, bytes))
RUNTIME_PTSZ(cudaFreeAsync, (void *pointer, cudaStream_t stream), sim_free_async(pointer))
RUNTIME(cudaHostRegister, (void *pointer, size_t bytes, unsigned flags),
    sim_register_host(pointer, bytes))
RUNTIME(cudaHostUnregister, (void *pointer), sim_unregister_host(pointer))
RUNTIME(cudaHostGetDevicePointer, (void **pointer, void *host, unsigned flags),
    SIM_ANSWER(pointer, host))
RUNTIME(cudaGetSymbolAddress, (void **pointer, const void *symbol),
    SIM_ANSWER(pointer, (void *)symbol))
RUNTIME(cudaMemGetInfo, (size_t *free_bytes, size_t *total), sim_memory_info(free_bytes, total))
RUNTIME_NO_CONTEXT(cudaPointerGetAttributes,
    (struct cudaPointerAttributes *attributes, const void *pointer),
    describe_pointer(attributes, pointer))

RUNTIME_PTDS(cudaMemcpy, (void *target, const void *source, size_t bytes, enum cudaMemcpyKind kind),
    sim_copy(&call, sim_span(target, source, bytes), NULL, SIM_SYNC))
RUNTIME_PTSZ(cudaMemcpyAsync,
    (void *target, const void *source, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
    sim_copy(&call, sim_span(target, source, bytes), stream, SIM_ASYNC))
RUNTIME_PTDS(cudaMemcpy2D,
    (void *target, size_t target_pitch, const void *source, size_t source_pitch, size_t width,
     size_t height, enum cudaMemcpyKind kind),
    sim_copy(&call, rows(target, target_pitch, source, source_pitch, width, height), NULL,
             SIM_SYNC))
RUNTIME_PTSZ(cudaMemcpy2DAsync,
    (void *target, size_t target_pitch, const void *source, size_t source_pitch, size_t width,
     size_t height, enum cudaMemcpyKind kind, cudaStream_t stream),
    sim_copy(&call, rows(target, target_pitch, source, source_pitch, width, height), stream,
             SIM_ASYNC))
RUNTIME(cudaMemcpyPeer,
    (void *target, int target_device, const void *source, int source_device, size_t bytes),
    sim_copy(&call, sim_span(target, source, bytes), NULL, SIM_SYNC))
RUNTIME(cudaMemcpyPeerAsync,
    (void *target, int target_device, const void *source, int source_device, size_t bytes,
     cudaStream_t stream),
    sim_copy(&call, sim_span(target, source, bytes), stream, SIM_ASYNC))
RUNTIME_PTDS(cudaMemcpyToSymbol,
    (const void *symbol, const void *source, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
    sim_copy_symbol(&call, sim_span((char *)symbol + offset, source, bytes), SIM_H2D, NULL,
                    SIM_SYNC))
RUNTIME_PTSZ(cudaMemcpyToSymbolAsync,
    (const void *symbol, const void *source, size_t bytes, size_t offset, enum cudaMemcpyKind kind,
     cudaStream_t stream),
    sim_copy_symbol(&call, sim_span((char *)symbol + offset, source, bytes), SIM_H2D, stream,
                    SIM_ASYNC))
RUNTIME_PTDS(cudaMemcpyFromSymbol,
    (void *target, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
    sim_copy_symbol(&call, sim_span(target, (const char *)symbol + offset, bytes), SIM_D2H, NULL,
                    SIM_SYNC))

RUNTIME_PTDS(cudaMemset, (void *target, int value, size_t bytes),
    sim_memset(&call, sim_span(target, NULL, bytes), sim_byte_pattern(value), NULL))
RUNTIME_PTSZ(cudaMemsetAsync, (void *target, int value, size_t bytes, cudaStream_t stream),
    sim_memset(&call, sim_span(target, NULL, bytes), sim_byte_pattern(value), stream))
RUNTIME_PTDS(cudaMemset2D, (void *target, size_t pitch, int value, size_t width, size_t height),
    sim_memset(&call, rows(target, pitch, NULL, 0, width, height), sim_byte_pattern(value), NULL))
RUNTIME_PTSZ(cudaMemset2DAsync,
    (void *target, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream),
    sim_memset(&call, rows(target, pitch, NULL, 0, width, height), sim_byte_pattern(value), stream))
