#include "core/memory.h"

#include "core/os.h"
#include "core/stream.h"
#include "core/usage.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ALLOCATE_NS = 100000, FREE_NS = 50000, PINNING_BYTES_PER_NS = 4 };

static struct sim_allocation *allocations; /* Sorted by address. */
static size_t count, capacity;
static sim_mutex mutex;

static size_t first_above(const void *pointer) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)allocations[middle].base <= (uintptr_t)pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void remember(struct sim_allocation allocation) {
    sim_lock(&mutex);
    if (count == capacity) {
        capacity = capacity * 2 + 64;
        struct sim_allocation *grown = realloc(allocations, capacity * sizeof *allocations);
        if (!grown)
            sim_abort("out of host memory");
        allocations = grown;
    }
    size_t at = first_above(allocation.base);
    memmove(&allocations[at + 1], &allocations[at], (count++ - at) * sizeof *allocations);
    allocations[at] = allocation;
    sim_unlock(&mutex);
}

static struct sim_allocation forget(const void *base, bool registered) {
    struct sim_allocation found = {0};
    sim_lock(&mutex);
    size_t at = first_above(base);
    if (at && allocations[at - 1].base == base && allocations[at - 1].registered == registered) {
        found = allocations[at - 1];
        memmove(&allocations[at - 1], &allocations[at], (count-- - at) * sizeof *allocations);
    }
    sim_unlock(&mutex);
    return found;
}

struct sim_allocation sim_allocation_at(const void *pointer) {
    struct sim_allocation found = {0};
    sim_lock(&mutex);
    size_t at = first_above(pointer);
    if (at && (uintptr_t)pointer - (uintptr_t)allocations[at - 1].base < allocations[at - 1].bytes)
        found = allocations[at - 1];
    sim_unlock(&mutex);
    return found;
}

static CUresult reserve(void **pointer, size_t bytes, enum sim_memory_kind kind) {
    if (!pointer)
        return CUDA_ERROR_INVALID_VALUE;
    *pointer = NULL;
    if (!bytes)
        return CUDA_SUCCESS;
    struct sim_device *device = sim_current_device();
    uint64_t charge = kind == SIM_DEVICE ? bytes : 0;
    if (charge > device->gpu->memory_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    long address = -1;
    if (atomic_fetch_add(&device->allocated_bytes, charge) + charge <= device->gpu->memory_bytes)
        address = syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (address == -1) {
        device->allocated_bytes -= charge;
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *pointer = (void *)address;
    sim_usage_note_memory(device);
    /* The first touch of a huge page would take far longer than the copy that it is part of. */
    if (kind == SIM_DEVICE)
        syscall(SYS_madvise, address, bytes, MADV_NOHUGEPAGE);
    remember((struct sim_allocation){*pointer, bytes, kind, device, false});
    return CUDA_SUCCESS;
}

CUresult sim_allocate(const struct sim_call *call, void **pointer, size_t bytes,
                      enum sim_memory_kind kind) {
    CUresult result = reserve(pointer, bytes, kind);
    uint64_t pinning_ns = kind == SIM_PINNED ? bytes / PINNING_BYTES_PER_NS : 0;
    if (result == CUDA_SUCCESS)
        sim_wait_until(call->start_ns + ALLOCATE_NS + pinning_ns);
    return result;
}

CUresult sim_allocate_async(void **pointer, size_t bytes) {
    return reserve(pointer, bytes, SIM_DEVICE);
}

CUresult sim_free_async(void *pointer) {
    if (!pointer)
        return CUDA_SUCCESS;
    sim_await_memory_effects();
    struct sim_allocation allocation = forget(pointer, false);
    if (!allocation.base)
        return CUDA_ERROR_INVALID_VALUE;
    if (allocation.kind == SIM_DEVICE)
        allocation.device->allocated_bytes -= allocation.bytes;
    sim_usage_note_memory(allocation.device);
    syscall(SYS_munmap, allocation.base, allocation.bytes);
    return CUDA_SUCCESS;
}

CUresult sim_free(const struct sim_call *call, void *pointer) {
    if (pointer) {
        sim_device_synchronize(call);
        sim_wait_until(call->start_ns + FREE_NS);
    }
    return sim_free_async(pointer);
}

CUresult sim_register_host(void *pointer, size_t bytes) {
    if (!pointer || !bytes)
        return CUDA_ERROR_INVALID_VALUE;
    if (sim_allocation_at(pointer).base)
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    remember((struct sim_allocation){pointer, bytes, SIM_PINNED, sim_current_device(), true});
    sim_wait_until(sim_now() + bytes / PINNING_BYTES_PER_NS);
    return CUDA_SUCCESS;
}

CUresult sim_unregister_host(void *pointer) {
    return forget(pointer, true).base ? CUDA_SUCCESS : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

CUresult sim_memory_info(size_t *free_bytes, size_t *total_bytes) {
    if (free_bytes)
        *free_bytes =
            sim_current_device()->gpu->memory_bytes - sim_current_device()->allocated_bytes;
    if (total_bytes)
        *total_bytes = sim_current_device()->gpu->memory_bytes;
    return CUDA_SUCCESS;
}
