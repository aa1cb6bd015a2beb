/* Turns what the core reports into activity records. */
#include "core/kernel.h"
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

static void record_device(const struct sim_device *device) {
    if (!tracer_wants(CUPTI_ACTIVITY_KIND_DEVICE))
        return;
    int major, minor, multiprocessors;
    sim_device_attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device->index);
    sim_device_attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device->index);
    sim_device_attribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device->index);
    /* The client owns the name and may free it. This keeps leak checkers quiet if it does not. */
    static char *volatile names[SIM_DEVICE_COUNT];
    names[device->index] = sim_copy_text(SIM_DEVICE_NAME);
    CUpti_ActivityDevice5 record = {
        .kind = CUPTI_ACTIVITY_KIND_DEVICE,
        .globalMemorySize = sim_settings.memory_bytes,
        .numMultiprocessors = multiprocessors,
        .computeCapabilityMajor = major,
        .computeCapabilityMinor = minor,
        .id = device->index,
        .uuid = sim_device_uuid(device->index),
        .name = names[device->index],
        .isCudaVisible = 1,
    };
    tracer_store(&record, sizeof record, 0);
}

static void record_context(const struct sim_device *device) {
    CUpti_ActivityContext3 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONTEXT,
        .contextId = device->context_id,
        .deviceId = device->index,
        .computeApiKind = CUPTI_ACTIVITY_COMPUTE_API_CUDA,
        .nullStreamId = SIM_NULL_STREAM_ID,
    };
    if (tracer_wants(record.kind))
        tracer_store(&record, sizeof record, 0);
}

/* Does nothing during injection: the devices are reported straight after it. */
void tracer_dump(CUpti_ActivityKind kind) {
    for (int i = 0; sim_is_started() && i < SIM_DEVICE_COUNT; i++) {
        if (kind == CUPTI_ACTIVITY_KIND_DEVICE)
            record_device(sim_device_at(i));
        if (kind == CUPTI_ACTIVITY_KIND_CONTEXT && sim_device_at(i)->context_active)
            record_context(sim_device_at(i));
    }
}

static void record_external_ids(const struct sim_call *call) {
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
        tracer_store(&record, sizeof record, 0);
    }
}

static void begin_call(struct sim_call *call) {
    tracer_notify(call, CUPTI_API_ENTER);
    if (tracer_wants(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) && tracer_wants_call(call->api))
        record_external_ids(call);
}

static void end_call(struct sim_call *call) {
    if (tracer_wants_call(call->api)) {
        if (!process_id)
            process_id = getpid();
        CUpti_ActivityAPI record = {
            .kind = call->api->domain == SIM_RUNTIME ? CUPTI_ACTIVITY_KIND_RUNTIME
                                                     : CUPTI_ACTIVITY_KIND_DRIVER,
            .cbid = call->api->callback_id,
            .start = call->start_ns,
            .end = sim_now(),
            .processId = process_id,
            .threadId = tracer_thread_id(),
            .correlationId = call->correlation_id,
            .returnValue = call->result,
        };
        tracer_store(&record, sizeof record, 0);
    }
    tracer_notify(call, CUPTI_API_EXIT);
}

#define PLACE_OF(work)                                                                             \
    .start = (work)->start_ns, .end = (work)->end_ns, .deviceId = (work)->device->index,           \
    .contextId = (work)->device->context_id, .streamId = (work)->stream_id,                        \
    .correlationId = (work)->correlation_id, .graphId = (work)->graph_id,                          \
    .graphNodeId = (uint64_t)(work)->graph_id << 32 | (work)->node_index

static const uint8_t memory_kinds[] = {[SIM_PAGEABLE] = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                                       [SIM_PINNED] = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                       [SIM_DEVICE] = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                       [SIM_MANAGED] = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED};

static void record_kernel(const struct sim_work *work) {
    CUpti_ActivityKernel10 record = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        PLACE_OF(work),
        .name = work->name,
        .registersPerThread = SIM_KERNEL_REGISTERS,
        .gridX = work->shape.grid[0],
        .gridY = work->shape.grid[1],
        .gridZ = work->shape.grid[2],
        .blockX = work->shape.block[0],
        .blockY = work->shape.block[1],
        .blockZ = work->shape.block[2],
        .dynamicSharedMemory = work->shape.shared_bytes,
    };
    if (tracer_wants(record.kind))
        tracer_store(&record, sizeof record, work->end_ns);
}

static void record_memset(const struct sim_work *work) {
    CUpti_ActivityMemset4 record = {
        .kind = CUPTI_ACTIVITY_KIND_MEMSET,
        PLACE_OF(work),
        .value = work->pattern,
        .bytes = work->bytes,
        .memoryKind = memory_kinds[work->target_kind],
    };
    if (tracer_wants(record.kind))
        tracer_store(&record, sizeof record, work->end_ns);
}

static void record_copy(const struct sim_work *work) {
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
    if (tracer_wants(record.kind))
        tracer_store(&record, sizeof record, work->end_ns);
}

static void record_work(const struct sim_work *work) {
    if (work->kind == SIM_KERNEL)
        record_kernel(work);
    else if (work->kind == SIM_MEMSET)
        record_memset(work);
    else
        record_copy(work);
}

void tracer_attach(void) {
    static const struct sim_observer observer = {record_device, record_context, begin_call,
                                                 end_call, record_work};
    sim_observer = &observer;
}
