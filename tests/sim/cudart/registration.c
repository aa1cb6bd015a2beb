/* The calls that nvcc generates. They run as a program loads, so they must not start CUDA. */
#include "core/kernel.h"
#include "core/os.h"
#include "cudart/runtime.h"

#include <stdlib.h>

enum { NESTED_LAUNCHES = 16 };

/* A stack, because an argument of one <<<>>> may contain another. */
static _Thread_local struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} configurations[NESTED_LAUNCHES];
static _Thread_local size_t depth;

void **__cudaRegisterFatBinary(void *image) {
    void **module = sim_zeroed(sizeof *module);
    *module = image;
    return module;
}

void __cudaRegisterFatBinaryEnd(void **module) {}

void __cudaUnregisterFatBinary(void **module) {
    free(module);
}

char __cudaInitModule(void **module) {
    return 1;
}

void __cudaRegisterFunction(void **module, const char *host_function, char *device_function,
                            const char *name, int thread_limit, uint3 *thread, uint3 *block,
                            dim3 *block_size, dim3 *grid_size, int *warp_size) {
    sim_kernel_define(name, host_function);
}

/* Nothing to keep: the host's shadow of the variable is its storage. */
void __cudaRegisterVar(void **module, char *shadow, char *address, const char *name, int external,
                       size_t bytes, int constant, int global) {}

void __cudaRegisterManagedVar(void **module, void **pointer, char *address, const char *name,
                              int external, size_t bytes, int constant, int global) {
    *pointer = sim_zeroed(bytes);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    if (depth == NESTED_LAUNCHES)
        return cudaErrorInvalidConfiguration;
    configurations[depth++] = (struct configuration){grid, block, shared_bytes, stream};
    return cudaSuccess;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
    if (!depth)
        return cudaErrorMissingConfiguration;
    const struct configuration *top = &configurations[--depth];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}
