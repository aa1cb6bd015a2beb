/* Allocations. Device memory is host memory that is only reserved until something writes it. */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "core/call.h"

enum sim_memory_kind { SIM_PAGEABLE, SIM_PINNED, SIM_DEVICE, SIM_MANAGED };

struct sim_allocation {
    char *base;
    size_t bytes;
    enum sim_memory_kind kind;
    struct sim_device *device;
    bool registered; /* The caller's own memory, pinned in place. */
};

CUresult sim_allocate(const struct sim_call *call, void **pointer, size_t bytes,
                      enum sim_memory_kind kind);
CUresult sim_free(const struct sim_call *call, void *pointer);
/* The stream-ordered forms: quick, unless a kernel is waiting for another rank. */
CUresult sim_allocate_async(void **pointer, size_t bytes);
CUresult sim_free_async(void *pointer);
CUresult sim_register_host(void *pointer, size_t bytes);
CUresult sim_unregister_host(void *pointer);
CUresult sim_memory_info(size_t *free_bytes, size_t *total_bytes);
/* All zeros, and so SIM_PAGEABLE, for an address that CUDA does not know. */
struct sim_allocation sim_allocation_at(const void *pointer);

#endif
