#include "core/stream.h"

#include "core/contents.h"
#include "core/graph.h"
#include "core/log.h"
#include "core/os.h"
#include "core/settings.h"
#include "core/usage.h"

#include <stdlib.h>

enum {
    QUEUE_LIMIT = 1024,
    QUEUED_GAP_NS = 1000,
    GRAPH_GAP_NS = 500,
    GRAPH_LAUNCH_NS_PER_NODE = 1000,
    IDLE_SYNC_NS = 2000,
};

struct CUstream_st {
    struct sim_stream_info info;
    struct sim_device *device;
    bool began_capture;
    uint64_t busy_until, submitted, recent_starts[QUEUE_LIMIT];
    CUstream next;
};

struct CUevent_st {
    unsigned flags;
    _Atomic uint64_t time_ns;
    uint32_t capture_id; /* Of the graph being captured when it was recorded, or zero. */
};

static CUstream streams;
static sim_mutex mutex;

static CUstream add_stream(unsigned flags, int priority) {
    static uint32_t last_id = SIM_NULL_STREAM_ID;
    CUstream stream = sim_zeroed(sizeof *stream);
    stream->info = (struct sim_stream_info){++last_id, flags, priority, NULL};
    stream->device = sim_current_device();
    stream->next = streams;
    return streams = stream;
}

/* Takes the lock, and turns the handles of the default streams into streams. */
static CUstream lock_stream(const struct sim_call *call, CUstream handle) {
    static _Thread_local CUstream thread_streams[SIM_MOST_GPUS];
    struct sim_device *device = sim_current_device();
    sim_lock(&mutex);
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

static bool is_blocking(CUstream stream) {
    return !(stream->info.flags & CU_STREAM_NON_BLOCKING);
}

/* The null stream waits for every blocking stream, and they wait for it. */
static uint64_t drained_at(CUstream stream) {
    const struct sim_device *device = stream->device;
    if (stream == device->null_stream)
        return device->blocking_streams_busy_until;
    if (is_blocking(stream) && device->null_stream)
        return sim_max(stream->busy_until, device->null_stream->busy_until);
    return stream->busy_until;
}

static void occupy_until(CUstream stream, uint64_t end_ns) {
    struct sim_device *device = stream->device;
    stream->busy_until = sim_max(stream->busy_until, end_ns);
    device->busy_until = sim_max(device->busy_until, end_ns);
    if (is_blocking(stream))
        device->blocking_streams_busy_until = sim_max(device->blocking_streams_busy_until, end_ns);
}

/* Books one queue slot for operations that run back to back. Returns when the slot comes free. */
static uint64_t schedule(const struct sim_call *call, CUstream stream, struct sim_work *works,
                         size_t count) {
    uint64_t start_ns = sim_max(sim_max(call->start_ns + sim_settings.latency_ns, sim_now()),
                                drained_at(stream) + QUEUED_GAP_NS);
    uint64_t *slot = &stream->recent_starts[stream->submitted++ % QUEUE_LIMIT];
    uint64_t slot_free_ns = *slot;
    *slot = start_ns;
    for (struct sim_work *work = works; work < works + count; work++) {
        work->device = stream->device;
        work->stream_id = stream->info.id;
        work->correlation_id = call->correlation_id;
        work->start_ns = start_ns;
        work->end_ns = start_ns + work->duration_ns;
        occupy_until(stream, work->end_ns);
        start_ns = work->end_ns + GRAPH_GAP_NS;
    }
    sim_usage_add(works, count);
    return slot_free_ns;
}

static void submit_all(const struct sim_call *call, CUstream handle, struct sim_work *works,
                       size_t count, uint64_t cost_ns) {
    uint64_t slot_free_ns = 0;
    CUstream stream = lock_stream(call, handle);
    CUgraph capture = stream->info.capture;
    for (size_t i = 0; capture && i < count; i++)
        sim_graph_append(capture, &works[i]);
    if (!capture)
        slot_free_ns = schedule(call, stream, works, count);
    sim_unlock(&mutex);
    for (size_t i = 0; !capture && i < count; i++) {
        sim_apply_to_memory(&works[i]);
        sim_log_work(&works[i]);
        if (sim_observer)
            sim_observer->work_scheduled(&works[i]);
    }
    cost_ns += sim_observer ? sim_settings.cupti_ns : 0;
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
    sim_lock(&mutex);
    CUresult result = SIM_ANSWER(stream, add_stream(flags, priority));
    sim_unlock(&mutex);
    return result;
}

CUresult sim_stream_destroy(CUstream stream) {
    sim_lock(&mutex);
    CUstream *link = &streams;
    while (*link && *link != stream)
        link = &(*link)->next;
    CUstream found = *link;
    if (found)
        *link = found->next;
    sim_unlock(&mutex);
    CUresult result = found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
    free(found);
    return result;
}

struct sim_stream_info sim_stream_info(const struct sim_call *call, CUstream handle) {
    struct sim_stream_info info = lock_stream(call, handle)->info;
    sim_unlock(&mutex);
    return info;
}

static CUresult finish_time(const struct sim_call *call, CUstream handle, uint64_t *time_ns) {
    CUstream stream = lock_stream(call, handle);
    *time_ns = drained_at(stream);
    bool capturing = stream->info.capture;
    sim_unlock(&mutex);
    return capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

static CUresult wait_for(const struct sim_call *call, uint64_t time_ns) {
    sim_wait_until(sim_max(call->start_ns + IDLE_SYNC_NS, time_ns + SIM_WAKE_NS));
    return CUDA_SUCCESS;
}

CUresult sim_stream_query(const struct sim_call *call, CUstream handle) {
    uint64_t time_ns;
    CUresult result = finish_time(call, handle, &time_ns);
    return result == CUDA_SUCCESS && time_ns > sim_now() ? CUDA_ERROR_NOT_READY : result;
}

CUresult sim_stream_synchronize(const struct sim_call *call, CUstream handle) {
    uint64_t time_ns;
    CUresult result = finish_time(call, handle, &time_ns);
    return result == CUDA_SUCCESS ? wait_for(call, time_ns) : result;
}

CUresult sim_device_synchronize(const struct sim_call *call) {
    sim_lock(&mutex);
    uint64_t time_ns = sim_current_device()->busy_until;
    sim_unlock(&mutex);
    return wait_for(call, time_ns);
}

CUresult sim_capture_begin(const struct sim_call *call, CUstream handle) {
    CUresult result = CUDA_SUCCESS;
    CUstream stream = lock_stream(call, handle);
    if (stream == stream->device->null_stream) {
        result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    } else if (stream->info.capture) {
        result = CUDA_ERROR_ILLEGAL_STATE;
    } else {
        stream->info.capture = sim_graph_create();
        stream->began_capture = true;
    }
    sim_unlock(&mutex);
    return result;
}

CUresult sim_capture_end(const struct sim_call *call, CUstream handle, CUgraph *graph) {
    CUstream origin = lock_stream(call, handle);
    CUgraph captured = origin->began_capture ? origin->info.capture : NULL;
    origin->began_capture = false;
    for (CUstream stream = streams; stream; stream = stream->next)
        if (stream->info.capture == captured)
            stream->info.capture = NULL;
    sim_unlock(&mutex);
    return captured ? SIM_ANSWER(graph, captured) : CUDA_ERROR_ILLEGAL_STATE;
}

CUresult sim_event_create(CUevent *event, unsigned flags) {
    if (!event)
        return CUDA_ERROR_INVALID_VALUE;
    *event = sim_zeroed(sizeof **event);
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult sim_event_destroy(CUevent event) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    free(event);
    return CUDA_SUCCESS;
}

CUresult sim_event_record(const struct sim_call *call, CUevent event, CUstream handle) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    CUstream stream = lock_stream(call, handle);
    event->time_ns = sim_max(drained_at(stream), call->start_ns);
    event->capture_id = stream->info.capture ? stream->info.capture->id : 0;
    sim_unlock(&mutex);
    return CUDA_SUCCESS;
}

CUresult sim_event_query(CUevent event) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    return event->time_ns > sim_now() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult sim_event_synchronize(const struct sim_call *call, CUevent event) {
    return event ? wait_for(call, event->time_ns) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult sim_event_elapsed(float *milliseconds, CUevent start, CUevent end) {
    if (!start || !end || !start->time_ns || !end->time_ns ||
        ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING))
        return CUDA_ERROR_INVALID_HANDLE;
    if (sim_max(start->time_ns, end->time_ns) > sim_now())
        return CUDA_ERROR_NOT_READY;
    return SIM_ANSWER(milliseconds, (int64_t)(end->time_ns - start->time_ns) / 1e6);
}

/* Waiting for an event recorded during a capture draws the waiting stream into that capture. */
CUresult sim_stream_wait_event(const struct sim_call *call, CUstream handle, CUevent event) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    CUstream waiter = lock_stream(call, handle);
    if (!event->capture_id)
        occupy_until(waiter, event->time_ns);
    for (CUstream stream = streams; event->capture_id && stream; stream = stream->next)
        if (stream->info.capture && stream->info.capture->id == event->capture_id)
            waiter->info.capture = stream->info.capture;
    sim_unlock(&mutex);
    return CUDA_SUCCESS;
}
