/* Feeds the decoder buffers of NVIDIA's own structs, walked by the libcupti in $GPUWHY_CUPTI. */
#include "check.h"
#include "cupti/api_table.h"
#include "cupti/decode.h"
#include "cupti/library.h"
#include "hooks/lookup.h"

#include <cupti.h>
#include <dlfcn.h>

/* The test names the structs of the release in hand; these are for tools that read this alone. */
#ifndef KERNEL_RECORD
#define KERNEL_RECORD CUpti_ActivityKernel9
#define COPY_RECORD CUpti_ActivityMemcpy5
#define PEER_COPY_RECORD CUpti_ActivityMemcpyPtoP4
#define MEMSET_RECORD CUpti_ActivityMemset4
#define DEVICE_RECORD CUpti_ActivityDevice4
#endif

enum { RING_BYTES = 4096 };

static _Alignas(8) uint8_t buffer[1 << 16];
static size_t filled;
static _Alignas(8) char ring_data[RING_BYTES];
static struct ring ring;
static uint64_t began;
static uint64_t clock_offset;

void *lookup_unhooked(void *handle, const char *name) {
    return dlsym(handle, name);
}

static void append(const void *record, size_t size) {
    memcpy(buffer + filled, record, size);
    filled += (size + 7) & ~(size_t)7;
}

#define APPEND(type, ...) append(&(type){__VA_ARGS__}, sizeof(type))
#define ON_STREAM .deviceId = 1, .contextId = 2, .streamId = 3, .start = began, .end = began + 7

static struct decode_losses decode(bool forced) {
    struct decode_losses losses = decode_buffer(buffer, filled, clock_offset, forced);
    filled = 0;
    return losses;
}

static const void *next(enum record_type type) {
    CHECK(ring.tail != ring.head);
    const struct record_header *header = (const void *)(ring_data + ring.tail % RING_BYTES);
    if (header->type == RECORD_PAD) {
        ring.tail += RING_BYTES - ring.tail % RING_BYTES;
        header = (const void *)ring_data;
    }
    CHECK(header->type == type);
    ring.tail += header->words * 8ULL;
    return header;
}

static uint64_t next_name(const char *expected) {
    const struct record_text *name = next(RECORD_NAME);
    CHECK(name->length == strlen(expected) && memcmp(name + 1, expected, name->length) == 0);
    return name->key;
}

static const struct record_work *next_work(enum work_kind kind, uint32_t correlation, uint64_t size,
                                           int flags) {
    const struct record_work *work = next(RECORD_WORK);
    CHECK(work->kind == kind && work->correlation == correlation);
    CHECK(work->size == size && work->flags == flags);
    CHECK(work->device == 1 && work->context == 2 && work->stream == 3);
    CHECK(work->start == began && work->end == began + 7);
    return work;
}

static void append_copy(int direction, int source, int target, uint32_t correlation) {
    APPEND(COPY_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMCPY, ON_STREAM, .copyKind = direction,
           .srcKind = source, .dstKind = target, .bytes = 5ULL << 32, .correlationId = correlation,
           .runtimeCorrelationId = 99);
}

static void append_timed_kernel(uint64_t start, uint64_t end) {
    APPEND(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .start = start,
           .end = end);
}

static void device_work(void) {
    const int pageable = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    const int pinned = CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
    const int device = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
    APPEND(DEVICE_RECORD, .kind = CUPTI_ACTIVITY_KIND_DEVICE, .id = 1, .name = "A GPU",
           .uuid = {"0123456789abcde"}, .numMultiprocessors = 108, .computeCapabilityMajor = 8,
           .computeCapabilityMinor = 6, .numThreadsPerWarp = 32, .maxWarpsPerMultiprocessor = 48,
           .maxBlocksPerMultiprocessor = 16, .maxRegistersPerMultiprocessor = 65536,
           .maxSharedMemoryPerMultiprocessor = 102400);
    APPEND(DEVICE_RECORD, .kind = CUPTI_ACTIVITY_KIND_DEVICE, .numMultiprocessors = 108,
           .isMigEnabled = 1);
    for (uint32_t id = 10; id < 12; id++)
        APPEND(KERNEL_RECORD, .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, ON_STREAM,
               .correlationId = id, .gridX = 1 << 30, .gridY = 3, .gridZ = 5, .blockX = 32,
               .blockY = 4, .blockZ = 2, .registersPerThread = 168, .staticSharedMemory = 100,
               .dynamicSharedMemory = 70000, .name = "gemm");
    APPEND(CUpti_ActivityExternalCorrelation, .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
    append_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, pageable, device, 12);
    append_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, pinned, device, 13);
    append_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, device, pageable, 14);
    append_copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, pageable, pageable, 15);
    append_copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, device, device, 16);
    APPEND(PEER_COPY_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, ON_STREAM, .bytes = 64,
           .correlationId = 17);
    APPEND(MEMSET_RECORD, .kind = CUPTI_ACTIVITY_KIND_MEMSET, ON_STREAM, .bytes = 128,
           .correlationId = 18);
    append_copy(CUPTI_ACTIVITY_MEMCPY_KIND_ATOH, device, pinned, 19);
    struct decode_losses losses = decode(false);
    CHECK(!losses.dropped && !losses.rejected);

    uint64_t name = next_name("A GPU");
    const struct record_device *gpu = next(RECORD_DEVICE);
    CHECK(gpu->id == 1 && gpu->name == name && memcmp(gpu->uuid, "0123456789abcde", 16) == 0);
    const struct chip chip = {108, 8, 6, 32, 48, 16, 65536, 102400};
    CHECK(memcmp(&gpu->chip, &chip, sizeof chip) == 0);
    const struct record_device *slice = next(RECORD_DEVICE);
    CHECK(slice->chip.sms == 0);
    name = next_name("gemm");
    for (uint32_t id = 10; id < 12; id++) {
        const struct record_work *kernel = next_work(WORK_KERNEL, id, 15ULL << 30, WORK_HAS_SHAPE);
        CHECK(kernel->name == name && kernel->block_threads == 256);
        CHECK(kernel->registers == 168 && kernel->shared_bytes == 70100);
    }
    CHECK(next_work(WORK_UPLOAD, 12, 5ULL << 32, WORK_PAGEABLE)->runtime_correlation == 99);
    next_work(WORK_UPLOAD, 13, 5ULL << 32, 0);
    next_work(WORK_DOWNLOAD, 14, 5ULL << 32, WORK_PAGEABLE);
    next_work(WORK_DEVICE_COPY, 16, 5ULL << 32, 0);
    next_work(WORK_DEVICE_COPY, 17, 64, 0);
    next_work(WORK_MEMSET, 18, 128, 0);
    next_work(WORK_DOWNLOAD, 19, 5ULL << 32, 0);
    CHECK(ring.tail == ring.head);
}

static void append_call(CUpti_ActivityKind kind, uint32_t id, uint32_t result) {
    APPEND(CUpti_ActivityAPI, .kind = kind, .cbid = id, .start = began, .end = began + 7,
           .processId = 5, .threadId = 6, .correlationId = 8, .returnValue = result);
}

static void next_call(uint64_t name, enum call_kind kind, int flags) {
    const struct record_api *call = next(RECORD_API);
    CHECK(call->name == name && call->kind == kind && call->flags == flags);
    CHECK(call->tid == 6 && call->correlation == 8);
    CHECK(call->start == began && call->end == began + 7);
}

static void api_calls(void) {
    append_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, 0);
    append_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, 0);
    append_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, 2);
    const uint32_t unknown_ids[] = {0, API_ID_LIMIT - 1, API_ID_LIMIT, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(unknown_ids); i++)
        append_call(CUPTI_ACTIVITY_KIND_DRIVER, unknown_ids[i], 0);
    decode(false);
    next_call(next_name("cudaLaunchKernel"), CALL_LAUNCH, 0);
    next_call(next_name("cuMemAlloc_v2"), CALL_ALLOCATE, CALL_FAILED);
    for (size_t i = 0; i < COUNT_OF(unknown_ids); i++)
        next_call(0, CALL_CUDA_OTHER, 0);
    CHECK(ring.tail == ring.head);
    CHECK(!api_table_get(0, 1)->name && !api_table_get(CUPTI_CB_DOMAIN_RESOURCE, 1)->name);
}

static void impossible_times(void) {
    const uint64_t day = 86400 * SECOND;
    const uint64_t spans[][2] = {{0, 0},
                                 {began, 0},
                                 {0, began},
                                 {began, began - 1},
                                 {began, began + day},
                                 {began + day, began + day},
                                 {began - 2 * SECOND, began},
                                 {UINT64_MAX, UINT64_MAX}};
    for (int forced = 0; forced < 2; forced++) {
        for (size_t i = 0; i < COUNT_OF(spans); i++)
            append_timed_kernel(spans[i][0], spans[i][1]);
        APPEND(CUpti_ActivityAPI, .kind = CUPTI_ACTIVITY_KIND_RUNTIME);
        /* In a forced flush, the three that have no end are merely unfinished. */
        CHECK(decode(forced).rejected == COUNT_OF(spans) + 1 - (forced ? 3 : 0));
    }
    CHECK(ring.tail == ring.head);
}

static void default_clock(void) {
    uint64_t wall_time = clock_ns(CLOCK_REALTIME);
    clock_offset = wall_time - began;
    append_timed_kernel(wall_time, wall_time + 7);
    CHECK(!decode(false).rejected);
    const struct record_work *kernel = next(RECORD_WORK);
    CHECK(kernel->end - kernel->start == 7);
    CHECK(kernel->start + SECOND >= began && kernel->start <= now_ns());
}

static void full_ring(void) {
    const uint64_t offered = 200;
    for (int round = 0; round < 3; round++) {
        for (uint64_t i = 0; i < offered; i++)
            append_timed_kernel(began, began + i);
        uint64_t kept = offered - decode(false).dropped;
        CHECK(kept <= RING_BYTES / sizeof(struct record_work));
        CHECK(kept + 1 >= RING_BYTES / sizeof(struct record_work));
        for (uint64_t i = 0; i < kept; i++)
            CHECK(((const struct record_work *)next(RECORD_WORK))->end == began + i);
        CHECK(ring.tail == ring.head);
    }
}

static void invalid_record(void) {
    append_timed_kernel(began, began);
    APPEND(CUpti_ActivityAPI, .kind = CUPTI_ACTIVITY_KIND_INVALID);
    append_timed_kernel(began, began);
    CHECK(decode(false).dropped == 1);
    next(RECORD_WORK);
    CHECK(ring.tail == ring.head);
}

static void list_functions(void) {
    CHECK(CUPTI_DRIVER_TRACE_CBID_SIZE <= API_ID_LIMIT);
    CHECK(CUPTI_RUNTIME_TRACE_CBID_SIZE <= API_ID_LIMIT);
    for (uint32_t domain = 1; domain <= 2; domain++) {
        for (uint32_t id = 0; id < API_ID_LIMIT; id++) {
            const struct api_function *function = api_table_get(domain, id);
            if (function->name)
                printf("%.*s %d\n", function->length, function->name, function->kind);
        }
    }
}

static char **given_names;
static uint32_t given_count;

static int get_given_name(uint32_t domain, uint32_t id, const char **name) {
    uint32_t index = (id - 1) * 2 + (domain - 1);
    *name = index < given_count ? given_names[index] : NULL;
    return 0;
}

/* Arguments after the scenario replace the names that libcupti gives. */
int main(int argc, char **argv) {
    CHECK(cupti_load());
    if (argc > 2) {
        given_names = argv + 2;
        given_count = (uint32_t)argc - 2;
        cupti.GetCallbackName = get_given_name;
    }
    api_table_build();
    began = now_ns();
    decode_start((struct ring_writer){&ring, ring_data, RING_BYTES, 0}, began);
    SCENARIO(device_work);
    SCENARIO(api_calls);
    SCENARIO(impossible_times);
    SCENARIO(default_clock);
    SCENARIO(full_ring);
    SCENARIO(invalid_record);
    SCENARIO(list_functions);
    return 2;
}
