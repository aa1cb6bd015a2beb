/* A minimal CUPTI client with none of gpuwhy's fallbacks, so that it shows what the driver and
 * CUPTI themselves do. Preload it. It prints what it saw as lines of JSON on stdout, and traces
 * only if PROBE_CUPTI names the library. */
#include "cupti_abi.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BUFFER_BYTES (4U << 20)
/* Sets the probe's clock apart from each one that CUPTI might use by default. */
#define CLOCK_OFFSET INT64_C(1000000000000000)

typedef void buffer_request(uint8_t **buffer, size_t *size, size_t *record_limit);
typedef void buffer_completion(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t filled);

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(ActivityRegisterTimestampCallback, (uint64_t(*clock)(void)))                                 \
    X(ActivityRegisterCallbacks, (buffer_request * request, buffer_completion * completion))       \
    X(ActivityEnable, (int kind))                                                                  \
    X(ActivityFlushAll, (uint32_t flags))                                                          \
    X(ActivityGetNextRecord, (uint8_t * buffer, size_t filled, const void **record))

#define FIELD(name, parameters) int(*name) parameters;
struct cupti_functions {
    CUPTI_FUNCTIONS(FIELD)
};

static struct cupti_functions cupti;

/* Times are as CUPTI gave them, less the offset. */
struct extent {
    uint64_t count;
    int64_t first_start;
    int64_t last_end;
};

static struct extent kernels;
static struct extent calls;
static atomic_flag counting = ATOMIC_FLAG_INIT;
static _Atomic uint64_t clock_readings;
static _Atomic uint64_t buffers_requested;

static uint64_t read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    clock_readings++;
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec + CLOCK_OFFSET;
}

static void extend(struct extent *extent, const uint8_t *start_and_end) {
    int64_t times[2];
    memcpy(times, start_and_end, sizeof times);
    while (atomic_flag_test_and_set(&counting))
        continue;
    if (!extent->count || times[0] - CLOCK_OFFSET < extent->first_start)
        extent->first_start = times[0] - CLOCK_OFFSET;
    if (!extent->count || times[1] - CLOCK_OFFSET > extent->last_end)
        extent->last_end = times[1] - CLOCK_OFFSET;
    extent->count++;
    atomic_flag_clear(&counting);
}

static void request_buffer(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *buffer = calloc(1, BUFFER_BYTES);
    if (!*buffer)
        abort();
    *size = BUFFER_BYTES;
    *record_limit = 0;
    buffers_requested++;
}

static void complete_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size,
                            size_t filled) {
    (void)context, (void)stream, (void)size;
    const void *record = NULL;
    while (filled && cupti.ActivityGetNextRecord(buffer, filled, &record) == 0) {
        uint32_t kind = *(const uint32_t *)record;
        if (kind == ABI_KIND_KERNEL)
            extend(&kernels, (const uint8_t *)record + ABI_WORK_START);
        else if (kind == ABI_KIND_DRIVER)
            extend(&calls, (const uint8_t *)record + ABI_API_START);
    }
    free(buffer);
}

static void print_extent(const char *name, const struct extent *extent) {
    printf("{\"%s\": {\"count\": %" PRIu64 ", \"first_start_ns\": %" PRId64
           ", \"last_end_ns\": %" PRId64 "}}\n",
           name, extent->count, extent->first_start, extent->last_end);
}

static void finish(void) {
    if (buffers_requested)
        cupti.ActivityFlushAll(ABI_FLUSH_FORCED);
    print_extent("probe_kernels", &kernels);
    print_extent("probe_calls", &calls);
    printf("{\"clock_readings\": %" PRIu64 "}\n", clock_readings);
    fflush(stdout);
}

static void start_tracing(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
#define LOAD(name, parameters)                                                                     \
    if (!library || !(cupti.name = (__typeof__(cupti.name))dlsym(library, "cupti" #name))) {       \
        fprintf(stderr, "probe: %s\n", dlerror());                                                 \
        return;                                                                                    \
    }
    CUPTI_FUNCTIONS(LOAD)
    printf("{\"clock_status\": %d}\n", cupti.ActivityRegisterTimestampCallback(read_clock));
    int status = cupti.ActivityRegisterCallbacks(request_buffer, complete_buffer);
    if (!status)
        status = cupti.ActivityEnable(ABI_KIND_KERNEL);
    if (!status)
        status = cupti.ActivityEnable(ABI_KIND_DRIVER);
    printf("{\"tracing_status\": %d}\n", status);
    atexit(finish);
}

int InitializeInjection(void);
int InitializeInjection(void) {
    puts("{\"injected\": true}");
    const char *path = getenv("PROBE_CUPTI");
    if (path)
        start_tracing(path);
    fflush(stdout);
    return 1;
}

__attribute__((constructor)) static void ask_for_injection(void) {
    Dl_info self;
    if (dladdr((void *)ask_for_injection, &self))
        setenv("CUDA_INJECTION64_PATH", self.dli_fname, 0);
}
