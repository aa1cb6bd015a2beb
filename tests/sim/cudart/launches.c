#include "core/kernel.h"
#include "cudart/runtime.h"

static struct sim_shape shape(dim3 grid, dim3 block, size_t shared_bytes) {
    return (struct sim_shape){{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
}

static CUresult launch_configured(const struct sim_call *call, const cudaLaunchConfig_t *config,
                                  const void *function, void **arguments) {
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    return sim_launch(call, function,
                      shape(config->gridDim, config->blockDim, config->dynamicSmemBytes), arguments,
                      config->stream);
}

/* cub picks its algorithms by ptxVersion, so these must be plausible. */
static struct cudaFuncAttributes kernel_attributes(const void *function) {
    struct sim_kernel_needs needs = sim_kernel_needs(function);
    return (struct cudaFuncAttributes){
        .maxThreadsPerBlock = SIM_KERNEL_MAX_THREADS,
        .numRegs = needs.registers,
        .sharedSizeBytes = needs.static_shared_bytes,
        .ptxVersion = SIM_KERNEL_ARCHITECTURE,
        .binaryVersion = SIM_KERNEL_ARCHITECTURE,
        .maxDynamicSharedSizeBytes = 48 * 1024,
    };
}

/* clang-format off */
#define LAUNCH(name, function_type)                                                                \
    RUNTIME_PTSZ(name,                                                                             \
        (function_type function, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,     \
         cudaStream_t stream),                                                                     \
        sim_launch(&call, function, shape(grid, block, shared_bytes), arguments, stream))

LAUNCH(cudaLaunchKernel, const void *)
LAUNCH(cudaLaunchCooperativeKernel, const void *)
LAUNCH(__cudaLaunchKernel, cudaKernel_t)
RUNTIME_PTSZ(cudaLaunchKernelExC,
    (const cudaLaunchConfig_t *config, const void *function, void **arguments),
    launch_configured(&call, config, function, arguments))

RUNTIME(__cudaGetKernel, (cudaKernel_t *kernel, const void *function),
    SIM_ANSWER(kernel, (cudaKernel_t)sim_kernel_find(function)))
RUNTIME(cudaGetKernel, (cudaKernel_t *kernel, const void *function),
    SIM_ANSWER(kernel, (cudaKernel_t)sim_kernel_find(function)))
RUNTIME(cudaGetFuncBySymbol, (cudaFunction_t *kernel, const void *function),
    SIM_ANSWER(kernel, (cudaFunction_t)sim_kernel_find(function)))
RUNTIME(cudaFuncGetName, (const char **name, const void *function),
    SIM_ANSWER(name, sim_kernel_name(sim_kernel_find(function))))
RUNTIME(cudaFuncGetAttributes, (struct cudaFuncAttributes *attributes, const void *function),
    SIM_ANSWER(attributes, kernel_attributes(function)))
RUNTIME(cudaFuncSetAttribute, (const void *function, enum cudaFuncAttribute which, int value),
    CUDA_SUCCESS)
RUNTIME(cudaFuncSetCacheConfig, (const void *function, enum cudaFuncCache cache), CUDA_SUCCESS)
RUNTIME(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
    (int *blocks, const void *function, int block_size, size_t shared_bytes),
    sim_occupancy(blocks, function, block_size, shared_bytes))
RUNTIME(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
    (int *blocks, const void *function, int block_size, size_t shared_bytes, unsigned flags),
    sim_occupancy(blocks, function, block_size, shared_bytes))
