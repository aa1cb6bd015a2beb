#include "core/backlog.h"
#include "core/graph.h"

#include <stdlib.h>

struct CUevent_st {
    unsigned flags;
    struct sim_moment *moment; /* Of its last record, or NULL. */
    uint32_t capture_id;       /* Of the graph being captured when it was recorded, or zero. */
};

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
    sim_lock(&sim_timeline_mutex);
    sim_moment_release(event->moment);
    sim_unlock(&sim_timeline_mutex);
    free(event);
    return CUDA_SUCCESS;
}

CUresult sim_event_record(const struct sim_call *call, CUevent event, CUstream handle) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    CUstream stream = sim_lock_stream(call, handle);
    sim_moment_release(event->moment);
    if (sim_backlog_holds(stream)) {
        event->moment = sim_backlog_add_moment(stream, call->start_ns);
    } else {
        event->moment = sim_zeroed(sizeof *event->moment);
        *event->moment = (struct sim_moment){sim_max(sim_drained_at(stream), call->start_ns), 1};
    }
    event->capture_id = stream->info.capture ? stream->info.capture->id : 0;
    sim_unlock(&sim_timeline_mutex);
    return CUDA_SUCCESS;
}

/* Zero if it was never recorded, and the end of time while it is in the backlog. */
static uint64_t time_of(CUevent event) {
    sim_lock(&sim_timeline_mutex);
    const struct sim_moment *moment = event->moment;
    uint64_t time_ns = !moment ? 0 : moment->time_ns ? moment->time_ns : UINT64_MAX;
    sim_unlock(&sim_timeline_mutex);
    return time_ns;
}

CUresult sim_event_query(CUevent event) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    return time_of(event) > sim_now() ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult sim_event_synchronize(const struct sim_call *call, CUevent event) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    uint64_t time_ns = 0;
    sim_lock(&sim_timeline_mutex);
    if (event->moment) {
        event->moment->users++;
        time_ns = sim_backlog_await_moment(event->moment);
    }
    sim_unlock(&sim_timeline_mutex);
    return sim_return_after(call, time_ns);
}

CUresult sim_event_elapsed(float *milliseconds, CUevent start, CUevent end) {
    if (!start || !end || ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING))
        return CUDA_ERROR_INVALID_HANDLE;
    uint64_t start_ns = time_of(start), end_ns = time_of(end);
    if (!start_ns || !end_ns)
        return CUDA_ERROR_INVALID_HANDLE;
    if (sim_max(start_ns, end_ns) > sim_now())
        return CUDA_ERROR_NOT_READY;
    return SIM_ANSWER(milliseconds, (int64_t)(end_ns - start_ns) / 1e6);
}

/* Waiting for an event recorded during a capture draws the waiting stream into that capture. */
CUresult sim_stream_wait_event(const struct sim_call *call, CUstream handle, CUevent event) {
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    CUstream waiter = sim_lock_stream(call, handle);
    struct sim_moment *moment = event->moment;
    if (event->capture_id)
        sim_join_capture(waiter, event->capture_id);
    else if (moment && (!moment->time_ns || sim_backlog_holds(waiter)))
        sim_backlog_add_wait(waiter, moment);
    else if (moment)
        sim_occupy_until(waiter, moment->time_ns);
    sim_unlock(&sim_timeline_mutex);
    return CUDA_SUCCESS;
}
