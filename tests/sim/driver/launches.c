#include "core/graph.h"
#include "core/kernel.h"
#include "core/stream.h"
#include "driver/driver.h"

/* Code is never read, so every image is one module that has a kernel of any name. */
static char the_module;

static CUresult get_kernel(CUfunction *function, const char *name) {
    return name ? SIM_ANSWER(function, (CUfunction)sim_kernel_define(name, NULL))
                : CUDA_ERROR_INVALID_VALUE;
}

static int kernel_attribute(CUfunction function, CUfunction_attribute which) {
    switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return SIM_KERNEL_MAX_THREADS;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return sim_kernel_needs(function).registers;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return sim_kernel_needs(function).static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return SIM_KERNEL_ARCHITECTURE;
    default:
        return 0;
    }
}

/* Arguments come as an array of pointers, or packed in one buffer that `extra` names. */
static void **argument_list(void **arguments, void **extra) {
    for (; !arguments && extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return extra + 1;
    return arguments;
}

static CUresult launch_configured(const struct sim_call *call, const CUlaunchConfig *config,
                                  CUfunction function, void **arguments) {
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_shape shape = {{config->gridDimX, config->gridDimY, config->gridDimZ},
                              {config->blockDimX, config->blockDimY, config->blockDimZ},
                              config->sharedMemBytes};
    return sim_launch(call, function, shape, arguments, config->hStream);
}

/* clang-format off */
#define SHAPE_PARAMETERS                                                                           \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,         \
    unsigned block_z, unsigned shared_bytes
#define SHAPE                                                                                      \
    (struct sim_shape){{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes}

DRIVER_PTSZ(cuLaunchKernel,
    (CUfunction function, SHAPE_PARAMETERS, CUstream stream, void **arguments, void **extra),
    sim_launch(&call, function, SHAPE, argument_list(arguments, extra), stream))
DRIVER_PTSZ(cuLaunchCooperativeKernel,
    (CUfunction function, SHAPE_PARAMETERS, CUstream stream, void **arguments),
    sim_launch(&call, function, SHAPE, arguments, stream))
DRIVER_PTSZ(cuLaunchKernelEx,
    (const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra),
    launch_configured(&call, config, function, argument_list(arguments, extra)))

DRIVER(cuModuleLoad, (CUmodule *module, const char *path),
    SIM_ANSWER(module, (CUmodule)&the_module))
DRIVER(cuModuleLoadData, (CUmodule *module, const void *image),
    SIM_ANSWER(module, (CUmodule)&the_module))
DRIVER(cuModuleLoadDataEx,
    (CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values),
    SIM_ANSWER(module, (CUmodule)&the_module))
DRIVER(cuModuleUnload, (CUmodule module), CUDA_SUCCESS)
DRIVER(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name),
    get_kernel(function, name))
DRIVER(cuFuncGetName, (const char **name, CUfunction function),
    SIM_ANSWER(name, sim_kernel_name(sim_kernel_find(function))))
DRIVER(cuFuncGetAttribute, (int *value, CUfunction_attribute which, CUfunction function),
    SIM_ANSWER(value, kernel_attribute(function, which)))
DRIVER(cuFuncSetAttribute, (CUfunction function, CUfunction_attribute which, int value),
    CUDA_SUCCESS)
DRIVER(cuFuncSetCacheConfig, (CUfunction function, CUfunc_cache cache), CUDA_SUCCESS)
DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor,
    (int *blocks, CUfunction function, int block_size, size_t shared_bytes),
    sim_occupancy(blocks, function, block_size, shared_bytes))

DRIVER(cuGraphInstantiateWithFlags,
    (CUgraphExec *executable, CUgraph graph, unsigned long long flags),
    sim_graph_instantiate(executable, graph))
DRIVER_PTSZ(cuGraphLaunch, (CUgraphExec executable, CUstream stream),
    sim_graph_launch(&call, executable, stream))
DRIVER(cuGraphDestroy, (CUgraph graph), sim_graph_destroy(graph))
DRIVER(cuGraphExecDestroy, (CUgraphExec executable), sim_graph_exec_destroy(executable))
