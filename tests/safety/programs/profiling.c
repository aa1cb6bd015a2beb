/* Trains, profiles ten of its steps through a handle on CUPTI, and trains on with long pauses.
 * argv[1] is the kind of profiler:
 *   subscribing  takes CUPTI for itself, as XLA's older tracer does
 *   buffers      never subscribes, and frees whatever buffer it is given, as PaddlePaddle's does
 *   sharing      asks to be one of several subscribers, as CUPTI 13.3 allows
 *   exclusive    uses the same call, but wants to be alone */
#include "job.h"

#include <cupti.h>
#include <dlfcn.h>
#include <time.h>

enum { BUFFER_BYTES = 1 << 16, BUFFERS_MAX = 64, PROFILED_STEPS = 10, KERNEL_NS = 4000000 };

typedef int (*cupti_call)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

struct options {
    size_t size;
    const char *name;
    char *other_name;
    size_t other_name_size;
    uint8_t allows_others;
};

static void *library;
static void *subscriber;
static bool shares;
static uint8_t *lent[BUFFERS_MAX];
static _Atomic int lent_count;
static _Atomic int kernels;
static uint64_t began;

static int call(const char *name, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
    cupti_call function = (cupti_call)dlsym(library, name);
    CHECK(function != NULL);
    return function(a, b, c, d);
}

/* Or, as one of several subscribers, the twin that takes the subscriber first. */
static int call_own(const char *name, uintptr_t a, uintptr_t b, uintptr_t c) {
    char twin[64];
    snprintf(twin, sizeof twin, "%s_v2", name);
    return shares ? call(twin, (uintptr_t)subscriber, a, b, c) : call(name, a, b, c, 0);
}

static uint64_t wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void lend(uint8_t **buffer, size_t *size, size_t *records_max) {
    CHECK(lent_count < BUFFERS_MAX);
    *buffer = lent[lent_count++] = malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *records_max = 0;
}

static void take_back_shared(uint8_t *buffer, size_t size, size_t filled, void *details) {
    (void)size, (void)details;
    bool is_own = false;
    for (int i = 0; i < lent_count; i++)
        is_own |= lent[i] == buffer;
    CHECK(is_own);
    CUpti_Activity *record = NULL;
    while (!call_own("cuptiActivityGetNextRecord", (uintptr_t)buffer, filled, (uintptr_t)&record)) {
        const CUpti_ActivityKernel4 *kernel = (const void *)record;
        CHECK(record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
        CHECK(kernel->start + KERNEL_NS > began && kernel->end < wall_clock() + KERNEL_NS);
        kernels++;
    }
    free(buffer);
}

static void take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled) {
    (void)context, (void)stream;
    take_back_shared(buffer, size, filled, NULL);
}

static void ignore(void) {}

void spin_kernel(void) {}

static void train(int steps, unsigned pause_us) {
    for (int step = 0; step < steps; step++) {
        dim3 one = {1, 1, 1};
        CHECK(!cudaLaunchKernel((void *)spin_kernel, one, one, (void *[]){&(long){KERNEL_NS}}, 0,
                                NULL));
        CHECK(!cudaDeviceSynchronize());
        if (pause_us)
            usleep(pause_us);
    }
}

static void profile(const char *kind) {
    library = dlopen("libcupti.so.13", RTLD_NOW);
    CHECK(library != NULL);
    shares = strcmp(kind, "sharing") == 0;
    struct options options = {.size = sizeof options, .name = "job", .allows_others = shares};
    bool is_new = shares || strcmp(kind, "exclusive") == 0;
    if (strcmp(kind, "buffers") != 0)
        CHECK(!call(is_new ? "cuptiSubscribe_v2" : "cuptiSubscribe", (uintptr_t)&subscriber,
                    (uintptr_t)ignore, 0, is_new ? (uintptr_t)&options : 0));
    began = wall_clock();
    CHECK(!call_own("cuptiActivityRegisterCallbacks", (uintptr_t)lend,
                    shares ? (uintptr_t)take_back_shared : (uintptr_t)take_back, 0));
    CHECK(!call_own("cuptiActivityEnable", CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 0, 0));
    train(PROFILED_STEPS, 0);
    CHECK(!call_own("cuptiActivityDisable", CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 0, 0));
    CHECK(!call("cuptiActivityFlushAll", CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, 0, 0, 0));
    if (subscriber)
        CHECK(!call("cuptiUnsubscribe", (uintptr_t)subscriber, 0, 0, 0));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    train(20, 0);
    profile(argv[1]);
    train(60, 30000);
    printf("%d kernels\n", kernels);
    return 0;
}
