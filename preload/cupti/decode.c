#include "cupti/decode.h"

#include "cupti/api_table.h"
#include "cupti/library.h"
#include "cupti_abi.h"
#include "key_cache.h"

#include <pthread.h>

#define RECORDS_PER_LOCK 64U
#define NAME_LENGTH_MAX 8192U
/* Device times are interpolated onto the host's clock, so they may stray a little. */
#define CLOCK_SLACK SECOND

/* Completions arrive on CUPTI's thread as well as ours. Never held across a call into CUPTI. */
static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static struct ring_writer writer;
static struct key_cache defined_names;
static uint64_t earliest_time;

struct batch {
    uint64_t now;
    uint64_t clock_offset;
    bool forced;
    struct decode_losses losses;
};

void decode_start(struct ring_writer ring, uint64_t earliest) {
    writer = ring;
    earliest_time = earliest > CLOCK_SLACK ? earliest - CLOCK_SLACK : 1;
    memset(&defined_names, 0, sizeof defined_names);
}

static bool check_times(struct batch *batch, uint64_t *start, uint64_t *end) {
    uint64_t latest = batch->now + CLOCK_SLACK;
    *start -= batch->clock_offset;
    *end -= batch->clock_offset;
    bool possible = *start >= earliest_time && *start <= *end && *end <= latest;
    batch->losses.rejected += !possible;
    return possible;
}

/* By content: CUPTI's pointer may be reused for another name once a module is unloaded. */
static uint64_t define_name(const char *name, size_t length_limit) {
    if (!name)
        return 0;
    size_t length = strnlen(name, length_limit);
    uint64_t key = hash_text(name, length);
    if (key_cache_has(&defined_names, key))
        return key;
    if (!ring_write_text(&writer, RECORD_NAME, key, name, length))
        return 0;
    key_cache_add(&defined_names, key);
    return key;
}

static bool write_work(struct batch *batch, const uint8_t *source, struct record_work *work) {
    work->start = load_u64(source, ABI_WORK_START);
    work->end = load_u64(source, ABI_WORK_END);
    if (batch->forced && work->end == 0)
        return true;
    return !check_times(batch, &work->start, &work->end) ||
           ring_write(&writer, RECORD_WORK, work, sizeof *work);
}

static uint64_t volume(const uint8_t *source, size_t offset) {
    return (uint64_t)load_u32(source, offset) * load_u32(source, offset + 4) *
           load_u32(source, offset + 8);
}

static bool decode_kernel(struct batch *batch, const uint8_t *source) {
    struct record_work work = {
        .kind = WORK_KERNEL,
        .flags = WORK_HAS_SHAPE,
        .device = load_u32(source, ABI_KERNEL_DEVICE),
        .context = load_u32(source, ABI_KERNEL_CONTEXT),
        .stream = load_u32(source, ABI_KERNEL_STREAM),
        .correlation = load_u32(source, ABI_KERNEL_CORRELATION),
        .block_threads = (uint32_t)volume(source, ABI_KERNEL_BLOCK),
        .shared_bytes = load_u32(source, ABI_KERNEL_STATIC_SHARED) +
                        load_u32(source, ABI_KERNEL_DYNAMIC_SHARED),
        .size = volume(source, ABI_KERNEL_GRID),
        .name = define_name(load_pointer(source, ABI_KERNEL_NAME), NAME_LENGTH_MAX),
    };
    memcpy(&work.registers, source + ABI_KERNEL_REGISTERS, sizeof work.registers);
    return write_work(batch, source, &work);
}

static struct record_work memory_work(const uint8_t *source, enum work_kind kind,
                                      size_t correlation_offset) {
    return (struct record_work){
        .kind = (uint8_t)kind,
        .device = load_u32(source, ABI_COPY_DEVICE),
        .context = load_u32(source, ABI_COPY_CONTEXT),
        .stream = load_u32(source, ABI_COPY_STREAM),
        .correlation = load_u32(source, correlation_offset),
        .size = load_u64(source, ABI_COPY_BYTES),
    };
}

static bool decode_copy(struct batch *batch, const uint8_t *source) {
    uint8_t direction = source[ABI_COPY_DIRECTION];
    if (direction == ABI_COPY_HOST_TO_HOST)
        return true;
    bool up = direction == ABI_COPY_HOST_TO_DEVICE || direction == ABI_COPY_HOST_TO_ARRAY;
    bool down = direction == ABI_COPY_DEVICE_TO_HOST || direction == ABI_COPY_ARRAY_TO_HOST;
    enum work_kind kind = up ? WORK_UPLOAD : down ? WORK_DOWNLOAD : WORK_DEVICE_COPY;
    struct record_work work = memory_work(source, kind, ABI_COPY_CORRELATION);
    work.runtime_correlation = load_u32(source, ABI_COPY_RUNTIME_CORRELATION);
    uint8_t host_memory = source[up ? ABI_COPY_SOURCE_MEMORY : ABI_COPY_TARGET_MEMORY];
    if ((up || down) && host_memory == ABI_MEMORY_PAGEABLE)
        work.flags = WORK_PAGEABLE;
    return write_work(batch, source, &work);
}

static bool decode_api(struct batch *batch, const uint8_t *source, uint32_t domain) {
    const struct api_function *function = api_table_get(domain, load_u32(source, ABI_API_ID));
    struct record_api api = {
        .kind = function->kind,
        .flags = load_u32(source, ABI_API_RESULT) ? CALL_FAILED : 0,
        .tid = load_u32(source, ABI_API_THREAD),
        .correlation = load_u32(source, ABI_API_CORRELATION),
        .start = load_u64(source, ABI_API_START),
        .end = load_u64(source, ABI_API_END),
    };
    if (api.kind == API_NOISE || (batch->forced && api.end == 0))
        return true;
    api.name = define_name(function->name, function->length);
    return !check_times(batch, &api.start, &api.end) ||
           ring_write(&writer, RECORD_API, &api, sizeof api);
}

/* Under MIG, the header does not say whether the SMs are the slice's or the whole card's. */
static struct chip decode_chip(const uint8_t *source) {
    if (source[ABI_DEVICE_IS_MIG])
        return (struct chip){0};
    return (struct chip){
        .sms = load_u32(source, ABI_DEVICE_SMS),
        .major = load_u32(source, ABI_DEVICE_MAJOR),
        .minor = load_u32(source, ABI_DEVICE_MINOR),
        .warp_threads = load_u32(source, ABI_DEVICE_WARP_THREADS),
        .warps_per_sm = load_u32(source, ABI_DEVICE_SM_WARPS),
        .blocks_per_sm = load_u32(source, ABI_DEVICE_SM_BLOCKS),
        .registers_per_sm = load_u32(source, ABI_DEVICE_SM_REGISTERS),
        .shared_bytes_per_sm = load_u32(source, ABI_DEVICE_SM_SHARED),
    };
}

static bool decode_device(const uint8_t *source) {
    struct record_device device = {
        .id = load_u32(source, ABI_DEVICE_ID),
        .name = define_name(load_pointer(source, ABI_DEVICE_NAME), NAME_LENGTH_MAX),
        .chip = decode_chip(source),
    };
    size_t uuid = source[ABI_DEVICE_IS_MIG] ? ABI_DEVICE_MIG_UUID : ABI_DEVICE_UUID;
    memcpy(device.uuid, source + uuid, sizeof device.uuid);
    return ring_write(&writer, RECORD_DEVICE, &device, sizeof device);
}

/* False if the ring had no room. */
static bool decode_record(struct batch *batch, const uint8_t *source) {
    struct record_work work;
    switch (load_u32(source, 0)) {
    case ABI_KIND_KERNEL:
        return decode_kernel(batch, source);
    case ABI_KIND_COPY:
        return decode_copy(batch, source);
    case ABI_KIND_PEER_COPY:
        work = memory_work(source, WORK_DEVICE_COPY, ABI_PEER_COPY_CORRELATION);
        return write_work(batch, source, &work);
    case ABI_KIND_MEMSET:
        work = memory_work(source, WORK_MEMSET, ABI_COPY_CORRELATION);
        return write_work(batch, source, &work);
    case ABI_KIND_DRIVER:
        return decode_api(batch, source, ABI_DOMAIN_DRIVER);
    case ABI_KIND_RUNTIME:
        return decode_api(batch, source, ABI_DOMAIN_RUNTIME);
    case ABI_KIND_DEVICE:
        return decode_device(source);
    default:
        return true;
    }
}

struct decode_losses decode_buffer(uint8_t *buffer, size_t filled, uint64_t clock_offset,
                                   bool forced) {
    struct batch batch = {.now = now_ns(), .clock_offset = clock_offset, .forced = forced};
    const void *record = NULL;
    int status = filled ? 0 : ABI_ERROR_END_OF_BUFFER;
    while (status == 0) {
        const void *records[RECORDS_PER_LOCK];
        size_t count = 0;
        while (count < RECORDS_PER_LOCK &&
               (status = cupti.ActivityGetNextRecord(buffer, filled, &record)) == 0)
            records[count++] = record;
        pthread_mutex_lock(&ring_lock);
        for (size_t i = 0; i < count; i++)
            batch.losses.dropped += !decode_record(&batch, records[i]);
        pthread_mutex_unlock(&ring_lock);
    }
    /* Nothing can be read past a bad record. A forced flush may end in one that is unfinished. */
    batch.losses.dropped += status != ABI_ERROR_END_OF_BUFFER && !forced;
    return batch.losses;
}

void decode_write(enum record_type type, const void *record, size_t bytes) {
    pthread_mutex_lock(&ring_lock);
    ring_write(&writer, type, record, bytes);
    pthread_mutex_unlock(&ring_lock);
}
