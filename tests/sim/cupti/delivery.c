/* What a client finds in a buffer: its own clock, records out of order, and some times missing. */
#include "core/settings.h"
#include "cupti/internal.h"

#include <string.h>

enum { LARGEST_RECORD = 256 };

static CUpti_ActivityKind kind_of(const uint8_t *record) {
    return ((const CUpti_Activity *)record)->kind;
}

/* The end follows the start in every kind that has times. Zero for the other kinds. */
static size_t offset_of_times(CUpti_ActivityKind kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_MEMCPY:
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return offsetof(CUpti_ActivityKernel10, start);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
        return offsetof(CUpti_ActivityAPI, start);
    default:
        return 0;
    }
}

_Static_assert(offsetof(CUpti_ActivityKernel10, start) == offsetof(CUpti_ActivityMemcpy6, start) &&
                   offsetof(CUpti_ActivityKernel10, start) ==
                       offsetof(CUpti_ActivityMemset4, start),
               "device records keep their times in one place");

void tracer_set_times(uint8_t *record, uint64_t start_ns, uint64_t end_ns) {
    uint64_t times[] = {start_ns, end_ns};
    memcpy(record + offset_of_times(kind_of(record)), times, sizeof times);
}

static bool loses_its_times(CUpti_ActivityKind kind, uint64_t end_ns, uint64_t now_ns) {
    static uint64_t device_records; /* Deliveries never overlap. */
    if (kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER)
        return false;
    uint64_t every = sim_settings.zero_times_every;
    return (every && ++device_records % every == 0) || end_ns > now_ns;
}

static void swap(uint8_t *first, uint8_t *second, size_t bytes) {
    uint8_t spare[LARGEST_RECORD];
    memcpy(spare, first, bytes);
    memcpy(first, second, bytes);
    memcpy(second, spare, bytes);
}

void tracer_prepare_for_client(uint8_t *records, size_t bytes, uint64_t now_ns) {
    struct tracer_clock clock = tracer_read_clock();
    uint8_t *unpaired_kernel = NULL;
    for (uint8_t *record = records; record < records + bytes;
         record += tracer_record_size(kind_of(record))) {
        CUpti_ActivityKind kind = kind_of(record);
        if (!offset_of_times(kind))
            continue;
        uint64_t *times = (uint64_t *)(record + offset_of_times(kind));
        bool lost = loses_its_times(kind, times[1], now_ns);
        for (int i = 0; i < 2; i++)
            times[i] = lost ? 0 : tracer_client_time(&clock, times[i]);
        if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            continue;
        if (unpaired_kernel)
            swap(unpaired_kernel, record, tracer_record_size(kind));
        unpaired_kernel = unpaired_kernel ? NULL : record;
    }
}

static CUptiResult next_record(const tracer_client *client, uint8_t *buffer, size_t bytes,
                               CUpti_Activity **record) {
    if (!buffer || !record)
        return CUPTI_ERROR_INVALID_PARAMETER;
    uint8_t *next = *record ? (uint8_t *)*record + tracer_record_size((*record)->kind) : buffer;
    size_t offset = next - buffer;
    if (offset + sizeof(CUpti_Activity) > bytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    size_t size = tracer_record_size(kind_of(next));
    if (!size || offset + size > bytes)
        return CUPTI_ERROR_INVALID_KIND;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

TRACER_TWINS(cuptiActivityGetNextRecord, next_record(client, buffer, bytes, record),
             uint8_t *buffer, size_t bytes, CUpti_Activity **record)
