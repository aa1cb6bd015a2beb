/* Turns what the core reports into activity records. */
#include "core/settings.h"
#include "cupti/internal.h"

#include <unistd.h>

static uint32_t process_id;

/* As in CUPTI 13.2. Where that is longer than the struct used here, the rest is zeros. */
size_t tracer_record_size(CUpti_ActivityKind kind) {
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return 224;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        return 192;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return 96;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return 88;
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_CONTEXT:
        return 40;
    case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
        return 24;
    default:
        return 0;
    }
}

/* Where hidden GPUs count, ids go in PCI order, with a split card's instances in its place. */
static uint32_t id_among_all(const struct sim_gpu *gpu) {
    int instances = sim_machine()->gpus[0].instance_count;
    if (gpu->instance_id)
        return gpu->instance_id - SIM_FIRST_INSTANCE_ID;
    return gpu->number + (instances ? instances - 1 : 0);
}

static uint32_t id_of(const struct sim_device *device) {
    return sim_settings.cupti_counts_hidden ? id_among_all(device->gpu) : device->index;
}

static void record_gpu(tracer_client *client, const struct sim_gpu *gpu, uint32_t id,
                       bool visible) {
    /* The client owns the name and may free it. This keeps leak checkers quiet if it does not. */
    static char *volatile names[SIM_MOST_GPUS];
    names[gpu->number] = sim_copy_text(gpu->name);
#define GET(name) sim_gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_##name)
    CUpti_ActivityDevice5 record = {
        .kind = CUPTI_ACTIVITY_KIND_DEVICE,
        .flags = CUPTI_ACTIVITY_FLAG_DEVICE_CONCURRENT_KERNELS,
        .globalMemoryBandwidth =
            (uint64_t)GET(MEMORY_CLOCK_RATE) * GET(GLOBAL_MEMORY_BUS_WIDTH) / 4,
        .globalMemorySize = gpu->memory_bytes,
        .constantMemorySize = GET(TOTAL_CONSTANT_MEMORY),
        .l2CacheSize = GET(L2_CACHE_SIZE),
        .numThreadsPerWarp = GET(WARP_SIZE),
        .coreClockRate = GET(CLOCK_RATE),
        .numMemcpyEngines = GET(ASYNC_ENGINE_COUNT),
        .numMultiprocessors = gpu->multiprocessors,
        .maxIPC = 4,
        .maxWarpsPerMultiprocessor = GET(MAX_THREADS_PER_MULTIPROCESSOR) / GET(WARP_SIZE),
        .maxBlocksPerMultiprocessor = GET(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .maxSharedMemoryPerMultiprocessor = GET(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .maxRegistersPerMultiprocessor = GET(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .maxRegistersPerBlock = GET(MAX_REGISTERS_PER_BLOCK),
        .maxSharedMemoryPerBlock = GET(MAX_SHARED_MEMORY_PER_BLOCK),
        .maxThreadsPerBlock = GET(MAX_THREADS_PER_BLOCK),
        .maxBlockDimX = GET(MAX_BLOCK_DIM_X),
        .maxBlockDimY = GET(MAX_BLOCK_DIM_Y),
        .maxBlockDimZ = GET(MAX_BLOCK_DIM_Z),
        .maxGridDimX = GET(MAX_GRID_DIM_X),
        .maxGridDimY = GET(MAX_GRID_DIM_Y),
        .maxGridDimZ = GET(MAX_GRID_DIM_Z),
        .computeCapabilityMajor = GET(COMPUTE_CAPABILITY_MAJOR),
        .computeCapabilityMinor = GET(COMPUTE_CAPABILITY_MINOR),
        .id = id,
        .uuid = gpu->card->uuid,
        .name = names[gpu->number],
        .isCudaVisible = visible,
        .isMigEnabled = gpu->instance_id != 0,
        .gpuInstanceId = gpu->instance_id ? (uint32_t)gpu->instance_id : UINT32_MAX,
        .computeInstanceId = gpu->instance_id ? 0 : UINT32_MAX,
    };
    if (gpu->instance_id)
        record.migUuid = gpu->uuid;
    tracer_store(client, &record, sizeof record);
}

static void record_devices(tracer_client *client) {
    if (!tracer_wants(client, CUPTI_ACTIVITY_KIND_DEVICE))
        return;
    const struct sim_machine *machine = sim_machine();
    for (const struct sim_gpu *gpu = machine->gpus; gpu < machine->gpus + machine->gpu_count;
         gpu++) {
        const struct sim_device *device = NULL;
        for (int i = 0; i < sim_device_count(); i++)
            if (sim_device_at(i)->gpu == gpu)
                device = sim_device_at(i);
        if (device)
            record_gpu(client, gpu, id_of(device), true);
        else if (sim_settings.cupti_counts_hidden && !gpu->instance_count)
            record_gpu(client, gpu, id_among_all(gpu), false);
    }
}

static void record_context(tracer_client *client, const struct sim_device *device) {
    CUpti_ActivityContext3 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONTEXT,
        .contextId = device->context_id,
        .deviceId = id_of(device),
        .computeApiKind = CUPTI_ACTIVITY_COMPUTE_API_CUDA,
        .nullStreamId = SIM_NULL_STREAM_ID,
    };
    if (tracer_wants(client, record.kind))
        tracer_store(client, &record, sizeof record);
}

/* Does nothing during injection: the devices are reported straight after it. */
void tracer_dump(tracer_client *client, CUpti_ActivityKind kind) {
    if (!sim_is_started())
        return;
    if (kind == CUPTI_ACTIVITY_KIND_DEVICE)
        record_devices(client);
    for (int i = 0; kind == CUPTI_ACTIVITY_KIND_CONTEXT && i < sim_device_count(); i++)
        if (sim_device_at(i)->context_active)
            record_context(client, sim_device_at(i));
}

static void record_external_ids(tracer_client *client, const struct sim_call *call) {
    for (int kind = 0; kind < CUPTI_EXTERNAL_CORRELATION_KIND_SIZE; kind++) {
        uint64_t id;
        if (!tracer_external_id(kind, &id))
            continue;
        CUpti_ActivityExternalCorrelation record = {
            .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
            .externalKind = kind,
            .externalId = id,
            .correlationId = call->correlation_id,
        };
        tracer_store(client, &record, sizeof record);
    }
}

/* A call that was traced when it began gets its record, even if tracing has stopped since. */
static void begin_call(struct sim_call *call) {
    tracer_notify(call, CUPTI_API_ENTER);
    TRACER_EACH (client) {
        if (!tracer_wants_call(client, call->api))
            continue;
        call->traced_for |= 1U << (client - tracer_clients);
        if (tracer_wants(client, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION))
            record_external_ids(client, call);
    }
}

static void end_call(struct sim_call *call) {
    TRACER_EACH (client) {
        if (!(call->traced_for >> (client - tracer_clients) & 1))
            continue;
        if (!process_id)
            process_id = getpid();
        CUpti_ActivityAPI record = {
            .kind = call->api->domain == SIM_RUNTIME ? CUPTI_ACTIVITY_KIND_RUNTIME
                                                     : CUPTI_ACTIVITY_KIND_DRIVER,
            .cbid = call->api->callback_id,
            .start = call->start_ns,
            .end = sim_now(),
            .processId = process_id,
            .threadId = tracer_thread_id(client),
            .correlationId = call->correlation_id,
            .returnValue = call->result,
        };
        tracer_store(client, &record, sizeof record);
    }
    tracer_notify(call, CUPTI_API_EXIT);
}

#define PLACE_OF(work)                                                                             \
    .start = (work)->start_ns, .end = (work)->end_ns, .deviceId = id_of((work)->device),           \
    .contextId = (work)->device->context_id, .streamId = (work)->stream_id,                        \
    .correlationId = (work)->correlation_id, .graphId = (work)->graph_id,                          \
    .graphNodeId = (uint64_t)(work)->graph_id << 32 | (work)->node_index

static const uint8_t memory_kinds[] = {[SIM_PAGEABLE] = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                       [SIM_PINNED] = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                       [SIM_DEVICE] = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                       [SIM_MANAGED] = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED};

static void store_for_all(CUpti_ActivityKind kind, const void *record, size_t bytes,
                          struct sim_work *work) {
    TRACER_EACH (client)
        if (tracer_wants(client, kind) || (kind == CUPTI_ACTIVITY_KIND_MEMCPY2 &&
                                           tracer_wants(client, CUPTI_ACTIVITY_KIND_MEMCPY)))
            tracer_store_work(client, record, bytes, work);
}

static void record_kernel(struct sim_work *work) {
    CUpti_ActivityKernel10 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        PLACE_OF(work),
        .name = work->name,
        .registersPerThread = work->needs.registers,
        .staticSharedMemory = work->needs.static_shared_bytes,
        .gridX = work->shape.grid[0],
        .gridY = work->shape.grid[1],
        .gridZ = work->shape.grid[2],
        .blockX = work->shape.block[0],
        .blockY = work->shape.block[1],
        .blockZ = work->shape.block[2],
        .dynamicSharedMemory = work->shape.shared_bytes,
    };
    store_for_all(record.kind, &record, sizeof record, work);
}

static void record_memset(struct sim_work *work) {
    CUpti_ActivityMemset4 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMSET,
        PLACE_OF(work),
        .value = work->pattern,
        .bytes = work->bytes,
        .memoryKind = memory_kinds[work->target_kind],
    };
    store_for_all(record.kind, &record, sizeof record, work);
}

static void record_copy(struct sim_work *work) {
    static const uint8_t directions[] = {[SIM_H2D] = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                         [SIM_D2H] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                         [SIM_D2D] = CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    CUpti_ActivityMemcpy6 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
        PLACE_OF(work),
        .copyKind = directions[work->kind],
        .srcKind = memory_kinds[work->source_kind],
        .dstKind = memory_kinds[work->target_kind],
        .flags = work->asynchronous ? CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC : 0,
        .bytes = work->bytes,
        .copyCount = 1,
    };
    store_for_all(record.kind, &record, sizeof record, work);
}

static void record_peer_copy(struct sim_work *work) {
    CUpti_ActivityMemcpyPtoP4 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
        PLACE_OF(work),
        .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
        .srcKind = memory_kinds[work->source_kind],
        .dstKind = memory_kinds[work->target_kind],
        .flags = work->asynchronous ? CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC : 0,
        .bytes = work->bytes,
        .srcDeviceId = id_of(work->source_device),
        .srcContextId = work->source_device->context_id,
        .dstDeviceId = id_of(work->target_device),
        .dstContextId = work->target_device->context_id,
    };
    store_for_all(record.kind, &record, sizeof record, work);
}

static void record_work(struct sim_work *work) {
    if (work->kind == SIM_KERNEL)
        record_kernel(work);
    else if (work->kind == SIM_MEMSET)
        record_memset(work);
    else if (sim_is_peer_copy(work))
        record_peer_copy(work);
    else
        record_copy(work);
}

static void tell_of_devices(void) {
    TRACER_EACH (client)
        record_devices(client);
}

static void tell_of_context(const struct sim_device *device) {
    TRACER_EACH (client)
        record_context(client, device);
}

static bool traces_kernels(void) {
    bool traces = false;
    TRACER_EACH (client)
        traces |= tracer_wants(client, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return traces;
}

static _Atomic bool watched[SIM_DOMAIN_COUNT][TRACER_CALLBACK_IDS];

static _Atomic uint64_t watched_kinds;

void tracer_update_watched(enum sim_domain domain, size_t id) {
    bool is_watched = false;
    uint64_t kinds = 0;
    TRACER_EACH (client) {
        is_watched |= client->calls[domain][id] || client->callbacks[domain][id];
        kinds |= client->kinds;
    }
    watched[domain][id] = is_watched;
    watched_kinds = kinds & ~(1ULL << CUPTI_ACTIVITY_KIND_DEVICE);
}

void tracer_attach(void) {
    static const struct sim_observer observer = {
        {watched[0], watched[1]}, &watched_kinds, traces_kernels, tell_of_devices,
        tell_of_context,          begin_call,     end_call,       record_work,
        tracer_fill_in_times};
    sim_observer = &observer;
}
