#include "core/timeline.h"

enum { QUEUED_GAP_NS = 1000, GRAPH_GAP_NS = 500 };

sim_mutex sim_timeline_mutex;

/* The null stream waits for every blocking stream, and they wait for it. */
uint64_t sim_drained_at(CUstream stream) {
    const struct sim_device *device = stream->device;
    if (stream == device->null_stream)
        return device->blocking_streams_busy_until;
    if (sim_is_blocking(stream) && device->null_stream)
        return sim_max(stream->busy_until, device->null_stream->busy_until);
    return stream->busy_until;
}

void sim_occupy_until(CUstream stream, uint64_t end_ns) {
    struct sim_device *device = stream->device;
    stream->busy_until = sim_max(stream->busy_until, end_ns);
    device->busy_until = sim_max(device->busy_until, end_ns);
    if (sim_is_blocking(stream))
        device->blocking_streams_busy_until = sim_max(device->blocking_streams_busy_until, end_ns);
}

uint64_t sim_start_launch(CUstream stream, uint64_t earliest_ns) {
    uint64_t start_ns = sim_max(earliest_ns, sim_drained_at(stream) + QUEUED_GAP_NS);
    stream->recent_starts[stream->started++ % SIM_KEPT_STARTS] = start_ns;
    return start_ns;
}

void sim_run_works(CUstream stream, struct sim_work *works, size_t count, uint64_t start_ns) {
    for (struct sim_work *work = works; work < works + count; work++) {
        work->start_ns = start_ns;
        work->end_ns = start_ns + work->duration_ns;
        sim_occupy_until(stream, work->end_ns);
        start_ns = work->end_ns + GRAPH_GAP_NS;
    }
}
