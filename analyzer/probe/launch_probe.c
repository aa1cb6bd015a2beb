#include "probe/launch_probe.h"

#include "cupti_abi.h"
#include "format.h"
#include "probe/test_kernel.h"
#include "util/time.h"

#include <dlfcn.h>
#include <inttypes.h>

#define PROBE_KERNEL "gpuwhy_probe"
#define PROBE_BURSTS 20U
#define BUFFER_BYTES (4U << 20)

static const int KINDS[] = {ABI_KIND_KERNEL, ABI_KIND_DRIVER};

static void lend_buffer(uint8_t **buffer, size_t *size, size_t *records_max) {
    *buffer = allocate(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *records_max = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                        size_t filled) {
    (void)context;
    (void)stream;
    (void)size;
    (void)filled;
    free(buffer);
}

static bool start_tracing(const char *path) {
    void *cupti = dlopen(path, RTLD_LAZY);
    int (*register_buffers)(__typeof__(&lend_buffer), __typeof__(&take_buffer)) =
        cupti ? (__typeof__(register_buffers))dlsym(cupti, "cuptiActivityRegisterCallbacks") : NULL;
    int (*enable)(int kind) = cupti ? (int (*)(int))dlsym(cupti, "cuptiActivityEnable") : NULL;
    bool is_tracing = register_buffers && enable && register_buffers(lend_buffer, take_buffer) == 0;
    for (size_t i = 0; is_tracing && i < COUNT_OF(KINDS); i++)
        is_tracing = enable(KINDS[i]) == 0;
    return is_tracing;
}

static bool takes_several_processes(void *driver) {
    enum { COMPUTE_MODE = 20, DEFAULT_MODE = 0 };
    int (*start)(unsigned flags) = (int (*)(unsigned))dlsym(driver, "cuInit");
    int (*ask)(int *value, int attribute, int device) =
        (int (*)(int *, int, int))dlsym(driver, "cuDeviceGetAttribute");
    int mode = -1;
    return start && ask && start(0) == 0 && ask(&mode, COMPUTE_MODE, 0) == 0 &&
           mode == DEFAULT_MODE;
}

void launch_probe_run(const void *probe, struct fact_list *facts) {
    const struct launch_probe *wanted = probe;
    unsetenv(ENV_INJECTION);
    setenv("CUDA_VISIBLE_DEVICES", wanted->gpu_uuid, 1);
    void *driver = dlopen(wanted->driver_path, RTLD_NOW | RTLD_GLOBAL);
    if (!driver || (wanted->may_meet_others && !takes_several_processes(driver)))
        return;
    test_kernel_start(PAST_HOOKS, PROBE_KERNEL, &(struct test_gpu){0});
    int64_t bare = test_kernel_time_launches(PROBE_BURSTS);
    if (test_kernel_problem() || !start_tracing(wanted->cupti_path))
        return;
    int64_t traced = test_kernel_time_launches(PROBE_BURSTS);
    if (!test_kernel_problem())
        fact_list_add(facts, LAUNCH_PROBE_FACT, "%" PRId64, traced - bare);
}
