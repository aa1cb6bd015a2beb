#include "core/copy.h"

#include "core/os.h"
#include "core/settings.h"
#include "core/stream.h"

#include <string.h>

enum {
    SETUP_NS = 2000,
    DEVICE_BYTES_PER_NS = 700,
    PEER_BYTES_PER_NS = 200,
    STAGING_BYTES = 64 * 1024
};

static bool on_device(enum sim_memory_kind kind) {
    return kind == SIM_DEVICE || kind == SIM_MANAGED;
}

static bool is_pageable(const struct sim_work *work) {
    return work->source_kind == SIM_PAGEABLE || work->target_kind == SIM_PAGEABLE;
}

static bool overruns(const void *start, size_t pitch, const struct sim_region *region) {
    struct sim_allocation allocation = sim_allocation_at(start);
    size_t extent = pitch * (region->height - 1) + region->width;
    return !start || pitch < region->width ||
           (on_device(allocation.kind) &&
            extent > allocation.bytes - ((const char *)start - allocation.base));
}

static bool is_staged(const struct sim_work *work) {
    return work->kind == SIM_H2D && is_pageable(work) && work->bytes <= STAGING_BYTES;
}

static bool blocks_caller(const struct sim_work *work) {
    return work->kind != SIM_D2D &&
           (!work->asynchronous || (is_pageable(work) && !is_staged(work)));
}

static CUresult transfer(const struct sim_call *call, struct sim_work *work, CUstream stream) {
    double speed =
        is_pageable(work) ? sim_settings.pageable_bytes_per_ns : sim_settings.pinned_bytes_per_ns;
    work->name = is_pageable(work) ? "pageable" : "pinned";
    if (!on_device(work->source_kind)) {
        work->kind = SIM_H2D;
    } else if (!on_device(work->target_kind)) {
        work->kind = SIM_D2H;
    } else {
        work->kind = SIM_D2D;
        work->name = sim_is_peer_copy(work) ? "peer" : "device";
        speed = sim_is_peer_copy(work) ? PEER_BYTES_PER_NS : DEVICE_BYTES_PER_NS;
    }
    work->duration_ns = SETUP_NS + (uint64_t)(work->bytes / speed);
    work->caller_waits = blocks_caller(work);
    CUresult result = sim_submit(call, stream, work);
    if (work->caller_waits && work->end_ns)
        sim_wait_until(is_staged(work) ? work->start_ns : work->end_ns + SIM_WAKE_NS);
    return result;
}

static struct sim_work describe(struct sim_region region, enum sim_blocking blocking) {
    struct sim_allocation source = sim_allocation_at(region.source);
    struct sim_allocation target = sim_allocation_at(region.target);
    return (struct sim_work){.region = region,
                             .bytes = region.width * region.height,
                             .source_kind = source.kind,
                             .target_kind = target.kind,
                             .source_device = source.device,
                             .target_device = target.device,
                             .asynchronous = blocking == SIM_ASYNC};
}

CUresult sim_copy(const struct sim_call *call, struct sim_region region, CUstream stream,
                  enum sim_blocking blocking) {
    struct sim_work work = describe(region, blocking);
    if (!work.bytes)
        return CUDA_SUCCESS;
    if (overruns(region.target, region.target_pitch, &region) ||
        overruns(region.source, region.source_pitch, &region))
        return CUDA_ERROR_INVALID_VALUE;
    if (on_device(work.source_kind) || on_device(work.target_kind))
        return transfer(call, &work, stream);
    for (size_t row = 0; row < region.height; row++)
        memmove((char *)region.target + row * region.target_pitch,
                (const char *)region.source + row * region.source_pitch, region.width);
    return CUDA_SUCCESS;
}

CUresult sim_copy_symbol(const struct sim_call *call, struct sim_region region,
                         enum sim_work_kind direction, CUstream stream,
                         enum sim_blocking blocking) {
    struct sim_work work = describe(region, blocking);
    *(direction == SIM_H2D ? &work.target_kind : &work.source_kind) = SIM_DEVICE;
    return transfer(call, &work, stream);
}

CUresult sim_memset(const struct sim_call *call, struct sim_region region, uint32_t pattern,
                    CUstream stream) {
    struct sim_work work = describe(region, SIM_ASYNC);
    if (!work.bytes)
        return CUDA_SUCCESS;
    if (overruns(region.target, region.target_pitch, &region))
        return CUDA_ERROR_INVALID_VALUE;
    work.kind = SIM_MEMSET;
    work.name = "device";
    work.pattern = pattern;
    work.duration_ns = SETUP_NS + work.bytes / DEVICE_BYTES_PER_NS;
    return sim_submit(call, stream, &work);
}
