#include "core/stream.h"

#include "core/backlog.h"
#include "core/contents.h"
#include "core/graph.h"
#include "core/log.h"
#include "core/settings.h"
#include "core/usage.h"

#include <stdlib.h>

enum { GRAPH_LAUNCH_NS_PER_NODE = 1000, IDLE_SYNC_NS = 2000 };

static CUstream streams;

static CUstream add_stream(unsigned flags, int priority) {
    static uint32_t last_id = SIM_NULL_STREAM_ID;
    CUstream stream = sim_zeroed(sizeof *stream);
    stream->info = (struct sim_stream_info){++last_id, flags, priority, NULL};
    stream->device = sim_current_device();
    stream->next = streams;
    return streams = stream;
}

CUstream sim_lock_stream(const struct sim_call *call, CUstream handle) {
    static _Thread_local CUstream thread_streams[SIM_MOST_GPUS];
    struct sim_device *device = sim_current_device();
    sim_lock(&sim_timeline_mutex);
    if (handle == CU_STREAM_PER_THREAD || (!handle && call->api->per_thread_stream)) {
        if (!thread_streams[device->index])
            thread_streams[device->index] = add_stream(CU_STREAM_DEFAULT, 0);
        return thread_streams[device->index];
    }
    if (handle && handle != CU_STREAM_LEGACY)
        return handle;
    if (!device->null_stream) {
        device->null_stream = add_stream(CU_STREAM_DEFAULT, 0);
        device->null_stream->info.id = SIM_NULL_STREAM_ID;
    }
    return device->null_stream;
}

/* When the launch that last had this one's place in the queue starts. */
static uint64_t await_queue_slot(CUstream stream, uint64_t launch) {
    if (launch < SIM_QUEUE_LIMIT)
        return 0;
    while (stream->started <= launch - SIM_QUEUE_LIMIT)
        sim_backlog_pause();
    return stream->recent_starts[(launch - SIM_QUEUE_LIMIT) % SIM_KEPT_STARTS];
}

/* Takes one place in the queue, and gives up the lock. Returns when that place comes free. */
static uint64_t enqueue(const struct sim_call *call, CUstream stream, struct sim_work *works,
                        size_t count) {
    uint64_t earliest_ns = sim_max(call->start_ns + sim_settings.latency_ns, sim_now());
    for (struct sim_work *work = works; work < works + count; work++) {
        work->device = stream->device;
        work->stream_id = stream->info.id;
        work->correlation_id = call->correlation_id;
        work->start_ns = work->end_ns = 0;
    }
    uint64_t launch = stream->submitted++;
    bool is_timed = !sim_backlog_holds(stream) && !(count && works->rendezvous);
    if (is_timed) {
        sim_run_works(stream, works, count, sim_start_launch(stream, earliest_ns));
        sim_usage_add(works, count);
    } else {
        sim_backlog_add_works(stream, works, count, earliest_ns);
    }
    uint64_t slot_free_ns = await_queue_slot(stream, launch);
    sim_unlock(&sim_timeline_mutex);
    for (size_t i = 0; is_timed && i < count; i++) {
        sim_apply_to_memory(&works[i]);
        sim_log_work(&works[i]);
        if (sim_observer && *sim_observer->watched_kinds)
            sim_observer->work_submitted(&works[i]);
    }
    return slot_free_ns;
}

static void submit_all(const struct sim_call *call, CUstream handle, struct sim_work *works,
                       size_t count, uint64_t cost_ns) {
    uint64_t slot_free_ns = 0;
    CUstream stream = sim_lock_stream(call, handle);
    if (stream->info.capture) {
        for (size_t i = 0; i < count; i++)
            sim_graph_append(stream->info.capture, &works[i]);
        sim_unlock(&sim_timeline_mutex);
    } else {
        slot_free_ns = enqueue(call, stream, works, count);
    }
    if (sim_observer)
        cost_ns += *sim_observer->watched_kinds && sim_observer->is_tracing()
                       ? sim_settings.cupti_ns
                       : sim_settings.cupti_off_ns;
    sim_wait_until(sim_max(call->start_ns + cost_ns, slot_free_ns));
}

CUresult sim_submit(const struct sim_call *call, CUstream handle, struct sim_work *work) {
    submit_all(call, handle, work, 1, sim_settings.launch_ns);
    return CUDA_SUCCESS;
}

CUresult sim_graph_launch(const struct sim_call *call, CUgraphExec executable, CUstream handle) {
    if (!executable)
        return CUDA_ERROR_INVALID_VALUE;
    CUgraph graph = &executable->graph;
    submit_all(call, handle, graph->nodes, graph->count,
               sim_settings.launch_ns + graph->count * GRAPH_LAUNCH_NS_PER_NODE);
    return CUDA_SUCCESS;
}

CUresult sim_stream_create(CUstream *stream, unsigned flags, int priority) {
    sim_lock(&sim_timeline_mutex);
    CUresult result = SIM_ANSWER(stream, add_stream(flags, priority));
    sim_unlock(&sim_timeline_mutex);
    return result;
}

CUresult sim_stream_destroy(CUstream stream) {
    sim_lock(&sim_timeline_mutex);
    CUstream *link = &streams;
    while (*link && *link != stream)
        link = &(*link)->next;
    CUstream found = *link;
    if (found)
        *link = found->next;
    CUresult result = found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    if (found && found->in_backlog)
        sim_backlog_add_release(found);
    else
        free(found);
    sim_unlock(&sim_timeline_mutex);
    return result;
}

struct sim_stream_info sim_stream_info(const struct sim_call *call, CUstream handle) {
    struct sim_stream_info info = sim_lock_stream(call, handle)->info;
    sim_unlock(&sim_timeline_mutex);
    return info;
}

CUresult sim_return_after(const struct sim_call *call, uint64_t time_ns) {
    sim_wait_until(sim_max(call->start_ns + IDLE_SYNC_NS, time_ns + SIM_WAKE_NS));
    return CUDA_SUCCESS;
}

CUresult sim_stream_query(const struct sim_call *call, CUstream handle) {
    CUstream stream = sim_lock_stream(call, handle);
    bool capturing = stream->info.capture;
    bool busy = sim_backlog_holds(stream) || sim_drained_at(stream) > sim_now();
    sim_unlock(&sim_timeline_mutex);
    if (capturing)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    return busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult sim_stream_synchronize(const struct sim_call *call, CUstream handle) {
    CUstream stream = sim_lock_stream(call, handle);
    bool capturing = stream->info.capture;
    uint64_t time_ns = sim_drained_at(stream);
    if (!capturing && sim_backlog_holds(stream))
        time_ns = sim_backlog_await_moment(sim_backlog_add_moment(stream, 1));
    sim_unlock(&sim_timeline_mutex);
    return capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : sim_return_after(call, time_ns);
}

CUresult sim_device_synchronize(const struct sim_call *call) {
    sim_lock(&sim_timeline_mutex);
    sim_backlog_await_device(sim_current_device());
    uint64_t time_ns = sim_current_device()->busy_until;
    sim_unlock(&sim_timeline_mutex);
    return sim_return_after(call, time_ns);
}

void sim_await_memory_effects(void) {
    sim_lock(&sim_timeline_mutex);
    sim_backlog_await_device(NULL);
    sim_unlock(&sim_timeline_mutex);
}

CUresult sim_capture_begin(const struct sim_call *call, CUstream handle) {
    CUresult result = CUDA_SUCCESS;
    CUstream stream = sim_lock_stream(call, handle);
    if (stream == stream->device->null_stream) {
        result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    } else if (stream->info.capture) {
        result = CUDA_ERROR_ILLEGAL_STATE;
    } else {
        stream->info.capture = sim_graph_create();
        stream->began_capture = true;
    }
    sim_unlock(&sim_timeline_mutex);
    return result;
}

CUresult sim_capture_end(const struct sim_call *call, CUstream handle, CUgraph *graph) {
    CUstream origin = sim_lock_stream(call, handle);
    CUgraph captured = origin->began_capture ? origin->info.capture : NULL;
    origin->began_capture = false;
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->info.capture == captured)
            stream->info.capture = NULL;
    sim_unlock(&sim_timeline_mutex);
    return captured ? SIM_ANSWER(graph, captured) : CUDA_ERROR_ILLEGAL_STATE;
}

void sim_join_capture(CUstream stream, uint32_t capture_id) {
    for (CUstream other = streams; other; other = other->next)
        if (other->info.capture && other->info.capture->id == capture_id)
            stream->info.capture = other->info.capture;
}
