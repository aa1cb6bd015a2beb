#include "core/kernel.h"

#include "core/os.h"
#include "core/settings.h"
#include "core/stream.h"
#include "core/timeline.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 32749, DEFAULT_REGISTERS = 32, LIBRARY_BLOCKS_PER_MULTIPROCESSOR = 8 };

struct alias {
    const void *address;
    struct sim_kernel *kernel;
    struct alias *next;
};

struct sim_kernel {
    const char *name;
    size_t cycle_count_bytes; /* Size of a spin kernel's first argument; zero for the others. */
    struct sim_kernel_needs needs;
    struct sim_signature signature; /* Read at the first launch, as few kernels have one. */
    atomic_bool has_signature;
    struct alias by_handle, by_host_function;
};

/* Lock-free, because libraries register kernels as they load, even in a forked child. */
static struct alias *_Atomic buckets[BUCKETS];
static sim_mutex signature_mutex;

static void add_alias(struct alias *alias, const void *address, struct sim_kernel *kernel) {
    struct alias *_Atomic *bucket = &buckets[(uintptr_t)address % BUCKETS];
    *alias = (struct alias){address, kernel, *bucket};
    while (!atomic_compare_exchange_weak(bucket, &alias->next, alias))
        continue;
}

/* In a mangled name the parameter types follow, where i and j are the 32-bit integers. */
static size_t cycle_count_bytes(const char *name) {
    const char *rest = strstr(name, "spin_kernel");
    if (!rest)
        return 0;
    rest += strlen("spin_kernel");
    rest += *rest == 'E';
    return strncmp(name, "_Z", 2) == 0 && (*rest == 'i' || *rest == 'j') ? 4 : 8;
}

static uint32_t number_after(const char *name, const char *tag, uint32_t fallback) {
    const char *found = strstr(name, tag);
    uint32_t number = found ? strtoul(found + strlen(tag), NULL, 10) : 0;
    return number ? number : fallback;
}

struct sim_kernel *sim_kernel_define(const char *name, const void *host_function) {
    struct sim_kernel *kernel = sim_zeroed(sizeof *kernel);
    kernel->name = sim_copy_text(name);
    kernel->cycle_count_bytes = cycle_count_bytes(name);
    kernel->needs.registers = number_after(name, "_regs", DEFAULT_REGISTERS);
    kernel->needs.static_shared_bytes = number_after(name, "_smem", 0);
    add_alias(&kernel->by_handle, kernel, kernel);
    if (host_function)
        add_alias(&kernel->by_host_function, host_function, kernel);
    return kernel;
}

struct sim_kernel *sim_kernel_find(const void *function) {
    for (struct alias *alias = buckets[(uintptr_t)function % BUCKETS]; alias; alias = alias->next)
        if (alias->address == function)
            return alias->kernel;
    Dl_info symbol;
    bool named = dladdr(function, &symbol) && symbol.dli_sname;
    return sim_kernel_define(named ? symbol.dli_sname : "unnamed_kernel", function);
}

const char *sim_kernel_name(const struct sim_kernel *kernel) {
    return kernel->name;
}

static struct sim_signature signature_of(struct sim_kernel *kernel) {
    if (!kernel->has_signature) {
        sim_lock(&signature_mutex);
        if (!kernel->has_signature)
            kernel->signature = sim_signature_of(kernel->name);
        kernel->has_signature = true;
        sim_unlock(&signature_mutex);
    }
    return kernel->signature;
}

/* A captured kernel has no end yet, so it does not block. */
static CUresult submit(const struct sim_call *call, CUstream stream, struct sim_work *work) {
    CUresult result = sim_submit(call, stream, work);
    if (result == CUDA_SUCCESS && sim_settings.launch_blocking && work->end_ns)
        return sim_return_after(call, work->end_ns);
    return result;
}

CUresult sim_launch(const struct sim_call *call, const void *function, struct sim_shape shape,
                    void *const *arguments, CUstream stream) {
    if (!function)
        return CUDA_ERROR_INVALID_HANDLE;
    uint64_t threads = (uint64_t)shape.block[0] * shape.block[1] * shape.block[2];
    if (!threads || threads > SIM_KERNEL_MAX_THREADS || !shape.grid[0] || !shape.grid[1] ||
        !shape.grid[2])
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_kernel *kernel = sim_kernel_find(function);
    struct sim_work work = {.kind = SIM_KERNEL,
                            .name = kernel->name,
                            .shape = shape,
                            .needs = kernel->needs,
                            .formula = sim_formula_of(signature_of(kernel), arguments),
                            .duration_ns = sim_settings.kernel_ns};
    if (kernel->cycle_count_bytes) {
        if (!arguments || !arguments[0])
            return CUDA_ERROR_INVALID_VALUE;
        int64_t cycles = 0;
        memcpy(&cycles, arguments[0], kernel->cycle_count_bytes);
        work.duration_ns = cycles > 0 ? cycles : 1;
    }
    return submit(call, stream, &work);
}

struct sim_kernel_needs sim_kernel_needs(const void *function) {
    return sim_kernel_find(function)->needs;
}

static uint32_t round_up(uint32_t value, uint32_t unit) {
    return (value + unit - 1) / unit * unit;
}

uint32_t sim_resident_blocks(const struct sim_gpu *gpu, struct sim_kernel_needs needs,
                             uint32_t threads, uint32_t dynamic_shared_bytes) {
#define LIMIT(name) ((uint32_t)sim_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_##name))
    enum { REGISTER_UNIT = 8, SHARED_UNIT = 128 };
    threads = round_up(threads, LIMIT(WARP_SIZE));
    uint32_t registers = threads * round_up(needs.registers, REGISTER_UNIT);
    uint32_t shared_bytes = round_up(needs.static_shared_bytes + dynamic_shared_bytes +
                                         LIMIT(RESERVED_SHARED_MEMORY_PER_BLOCK),
                                     SHARED_UNIT);
    return sim_min(sim_min(LIMIT(MAX_BLOCKS_PER_MULTIPROCESSOR),
                           LIMIT(MAX_THREADS_PER_MULTIPROCESSOR) / threads),
                   sim_min(LIMIT(MAX_REGISTERS_PER_MULTIPROCESSOR) / registers,
                           LIMIT(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared_bytes));
}

CUresult sim_occupancy(int *blocks, const void *function, int block_size, size_t shared_bytes) {
    if (block_size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    return SIM_ANSWER(blocks,
                      sim_resident_blocks(sim_current_device()->gpu, sim_kernel_needs(function),
                                          block_size, shared_bytes));
}

CUresult sim_library_launch(enum sim_domain domain, const char *name, CUstream stream) {
    static struct sim_api apis[SIM_DOMAIN_COUNT] = {
        [SIM_RUNTIME] = {SIM_RUNTIME, "cudaLaunchKernelExC", SIM_NEEDS_CONTEXT, false, 0},
        [SIM_DRIVER] = {SIM_DRIVER, "cuLaunchKernel", SIM_NEEDS_CONTEXT, false, 0},
    };
    if (!sim_current_device() && sim_start_runtime() == CUDA_SUCCESS) {
        sim_activate_context(sim_device_at(0));
        sim_set_current_device(sim_device_at(0));
    }
    struct sim_call call;
    if (sim_call_begin(&call, &apis[domain])) {
        uint32_t multiprocessors = sim_current_device()->gpu->multiprocessors;
        struct sim_work work = {
            .kind = SIM_KERNEL,
            .name = name,
            .shape = {{multiprocessors, LIBRARY_BLOCKS_PER_MULTIPROCESSOR, 1}, {256, 1, 1}, 8192},
            .needs = {64, 16384, true},
            .duration_ns = sim_settings.kernel_ns};
        call.result = submit(&call, stream, &work);
    }
    return sim_call_end(&call);
}
