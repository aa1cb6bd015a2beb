/* Each process lists its kernels in a shared segment of its own. */
#include "core/usage.h"

#include "core/kernel.h"
#include "core/os.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { CONTEXT_BYTES = 416 << 20, TENSOR_PERCENT = 60 };

static struct sim_history *own;

void sim_usage_start(void) {
    const char *machine = sim_machine()->name;
    if (!machine)
        return;
    int segment;
    own = sim_segment_create(sizeof *own, &segment);
    if (own)
        snprintf(own->machine, sizeof own->machine, "%s", machine);
    else
        sim_say("NVML will miss this process's kernels: no shared memory: %s", strerror(errno));
}

void sim_usage_note_memory(const struct sim_device *device) {
    if (own)
        own->memory_bytes[device->gpu->number] = CONTEXT_BYTES + device->allocated_bytes;
}

static struct sim_fill fill_of(const struct sim_work *work) {
    enum { WARP = 32, WARPS_PER_MULTIPROCESSOR = 64 };
    const struct sim_gpu *gpu = work->device->gpu;
    const uint32_t *grid = work->shape.grid, *block = work->shape.block;
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2], all = gpu->multiprocessors;
    uint32_t threads = block[0] * block[1] * block[2];
    uint64_t room = all * sim_resident_blocks(gpu, work->needs, threads, work->shape.shared_bytes);
    uint64_t warps = sim_min(blocks, room) * ((threads + WARP - 1) / WARP);
    unsigned covered = (100 * sim_min(blocks, all) + all / 2) / all;
    return (struct sim_fill){covered, 100 * warps / (all * WARPS_PER_MULTIPROCESSOR),
                             work->needs.tensor_cores ? covered * TENSOR_PERCENT / 100 : 0};
}

static struct sim_fill mean_fill(const struct sim_work *first, const struct sim_work *last) {
    if (first == last)
        return fill_of(first);
    uint64_t multiprocessors = 0, occupancy = 0, tensor_cores = 0, total_ns = 0;
    for (const struct sim_work *work = first; work <= last; work++) {
        struct sim_fill fill = fill_of(work);
        multiprocessors += fill.multiprocessors * work->duration_ns;
        occupancy += fill.occupancy * work->duration_ns;
        tensor_cores += fill.tensor_cores * work->duration_ns;
        total_ns += work->duration_ns;
    }
    total_ns = sim_max(total_ns, 1);
    return (struct sim_fill){multiprocessors / total_ns, occupancy / total_ns,
                             tensor_cores / total_ns};
}

/* The end is stored last and loaded first, so that a half-replaced span reads as empty. */
static struct sim_span *add_span(const struct sim_work *first, const struct sim_work *last,
                                 uint64_t end_ns) {
    uint64_t added = atomic_load_explicit(&own->added, memory_order_relaxed);
    struct sim_span *span = &own->spans[added % SIM_SPAN_COUNT];
    atomic_store_explicit(&span->start_ns, first->start_ns, memory_order_relaxed);
    span->gpu_number = first->device->gpu->number;
    span->fill = mean_fill(first, last);
    atomic_store_explicit(&span->end_ns, end_ns, memory_order_release);
    atomic_store_explicit(&own->added, added + 1, memory_order_release);
    return span;
}

/* A graph's neighbouring kernels share a span, or a queue of graphs would overrun the history. */
void sim_usage_add(const struct sim_work *works, size_t count) {
    for (size_t first = 0, last = 0; own && first < count; first = ++last) {
        if (works[first].kind != SIM_KERNEL)
            continue;
        while (last + 1 < count && works[last + 1].kind == SIM_KERNEL)
            last++;
        add_span(&works[first], &works[last], works[last].end_ns);
    }
}

struct sim_span *sim_usage_open(const struct sim_work *work) {
    return own ? add_span(work, work, UINT64_MAX) : NULL;
}

/* Other streams may have gone all round the history meanwhile. */
void sim_usage_close(struct sim_span *span, const struct sim_work *work) {
    if (span && span->start_ns == work->start_ns)
        span->end_ns = work->end_ns;
}
