/* Kernels: only a name, which also decides how long they last and what they need. */
#ifndef SIM_KERNEL_H
#define SIM_KERNEL_H

#include "core/work.h"

enum { SIM_KERNEL_MAX_THREADS = 1024, SIM_KERNEL_ARCHITECTURE = 80 };

/* Doubles as CUfunction, CUkernel and cudaKernel_t. Never freed. */
struct sim_kernel;

/* `host_function` is the address by which the runtime API knows the kernel, or NULL. */
struct sim_kernel *sim_kernel_define(const char *name, const void *host_function);
/* Takes a host function or a handle. An unregistered function is named after its symbol. */
struct sim_kernel *sim_kernel_find(const void *function);
const char *sim_kernel_name(const struct sim_kernel *kernel);
CUresult sim_launch(const struct sim_call *call, const void *function, struct sim_shape shape,
                    void *const *arguments, CUstream stream);
struct sim_kernel_needs sim_kernel_needs(const void *function);
/* How many blocks fit on one multiprocessor at once. */
uint32_t sim_resident_blocks(const struct sim_gpu *gpu, struct sim_kernel_needs needs,
                             uint32_t threads, uint32_t dynamic_shared_bytes);
CUresult sim_occupancy(int *blocks, const void *function, int block_size, size_t shared_bytes);
/* A launch by a library with CUDA linked in: CUPTI sees it, and an interposer does not. */
CUresult sim_library_launch(enum sim_domain domain, const char *name, CUstream stream);

#endif
