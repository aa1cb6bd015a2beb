#include "probe/test_kernel.h"

#include "util/time.h"
#include "util/vec.h"

#include <dlfcn.h>
#include <stdio.h>

/* An old target, since a driver compiles PTX for any later GPU. */
static const char KERNEL[] = ".version 6.0\n"
                             ".target sm_50\n"
                             ".address_size 64\n"
                             ".visible .entry %s(.param .u64 length)\n"
                             "{\n"
                             "    .reg .u64 %%until, %%now;\n"
                             "    .reg .pred %%early;\n"
                             "    ld.param.u64 %%until, [length];\n"
                             "    mov.u64 %%now, %%globaltimer;\n"
                             "    add.u64 %%until, %%until, %%now;\n"
                             "again:\n"
                             "    mov.u64 %%now, %%globaltimer;\n"
                             "    setp.lt.u64 %%early, %%now, %%until;\n"
                             "    @%%early bra again;\n"
                             "    ret;\n"
                             "}\n";

#define FUNCTIONS(X)                                                                               \
    X(cuGetErrorString, (int error, const char **text))                                            \
    X(cuInit, (unsigned flags))                                                                    \
    X(cuDriverGetVersion, (int *version))                                                          \
    X(cuDeviceGet, (int *device, int ordinal))                                                     \
    X(cuDeviceGetName, (char *name, int size, int device))                                         \
    X(cuDevicePrimaryCtxRetain, (void **context, int device))                                      \
    X(cuCtxSetCurrent, (void *context))                                                            \
    X(cuCtxSynchronize, (void))                                                                    \
    X(cuModuleLoadData, (void **module, const void *image))                                        \
    X(cuModuleGetFunction, (void **function, void *module, const char *name))                      \
    X(cuLaunchKernel, (void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
                       unsigned shared_bytes, void *stream, void **arguments, void **extra))       \
    X(cuEventCreate, (void **event, unsigned flags))                                               \
    X(cuEventRecord, (void *event, void *stream))                                                  \
    X(cuEventElapsedTime, (float *milliseconds, void *start, void *end))

#define DECLARE(name, parameters) int(*name) parameters;
static struct { FUNCTIONS(DECLARE) } cuda;

static char problem[256];
static void *kernel;
static void *marks[TEST_MARKS];

static bool succeeded(const char *function, int error) {
    if (!error)
        return true;
    const char *text = NULL;
    cuda.cuGetErrorString(error, &text);
    snprintf(problem, sizeof problem, "%s failed with CUDA error %d (%s)", function, error,
             text ? text : "unknown");
    return false;
}

#define CALL(name, ...) (void)(!problem[0] && succeeded(#name, cuda.name(__VA_ARGS__)))

static void *find(void *scope, const char *name) {
    void *function = dlsym(scope, name);
    if (!function)
        snprintf(problem, sizeof problem, "NVIDIA's driver is too old: it lacks %s", name);
    return function;
}

static void load(enum route route) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        snprintf(problem, sizeof problem, "NVIDIA's driver cannot be loaded (%s)", dlerror());
        return;
    }
    void *scope = route == THROUGH_HOOKS ? RTLD_DEFAULT : library;
#define FIND(name, parameters) cuda.name = (__typeof__(cuda.name))find(scope, #name);
    FUNCTIONS(FIND)
}

void test_kernel_start(enum route route, const char *name, struct test_gpu *gpu) {
    AUTO_FREE char *text = format_text(KERNEL, name);
    int device = 0;
    void *context = NULL;
    void *module = NULL;
    load(route);
    CALL(cuInit, 0);
    CALL(cuDriverGetVersion, &gpu->cuda_version);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDeviceGetName, gpu->name, sizeof gpu->name - 1, device);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxSetCurrent, context);
    CALL(cuModuleLoadData, &module, text);
    CALL(cuModuleGetFunction, &kernel, module, name);
    for (int i = 0; i < TEST_MARKS; i++)
        CALL(cuEventCreate, &marks[i], 0);
}

const char *test_kernel_problem(void) {
    return problem[0] ? problem : NULL;
}

void test_kernel_launch(int64_t length_ns) {
    CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&length_ns}, NULL);
}

void test_kernel_wait(void) {
    CALL(cuCtxSynchronize, );
}

void test_kernel_mark(int mark) {
    CALL(cuEventRecord, marks[mark], NULL);
}

int64_t test_kernel_between_marks(int earlier, int later) {
    float milliseconds = 0;
    CALL(cuEventElapsedTime, &milliseconds, marks[earlier], marks[later]);
    return (int64_t)((double)milliseconds * MILLISECOND);
}

DEFINE_ORDER(compare_times, int64_t, COMPARE(*a, *b))

/* On a loaded machine most bursts lose their core, so the median would not do. */
int64_t test_kernel_time_launches(size_t bursts) {
    AUTO_FREE int64_t *costs = allocate(bursts * sizeof *costs);
    for (size_t burst = 0; burst < bursts; burst++) {
        int64_t began = now_ns();
        for (size_t i = 0; i < TEST_BURST_LAUNCHES; i++)
            test_kernel_launch(0);
        costs[burst] = (now_ns() - began) / TEST_BURST_LAUNCHES;
        test_kernel_wait();
    }
    qsort(costs, bursts, sizeof *costs, compare_times);
    return costs[bursts / 10];
}
