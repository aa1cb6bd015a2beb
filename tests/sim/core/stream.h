/* Streams and events, as the libraries use them. */
#ifndef SIM_STREAM_H
#define SIM_STREAM_H

#include "core/work.h"

/* From the end of an operation until a waiting thread returns. */
enum { SIM_WAKE_NS = 8000 };

struct sim_stream_info {
    uint32_t id;
    unsigned flags;
    int priority;
    CUgraph capture;
};

CUresult sim_stream_create(CUstream *stream, unsigned flags, int priority);
CUresult sim_stream_destroy(CUstream stream);
struct sim_stream_info sim_stream_info(const struct sim_call *call, CUstream handle);

/* Both return after the launch cost, or later if the queue is full. */
CUresult sim_submit(const struct sim_call *call, CUstream handle, struct sim_work *work);
CUresult sim_graph_launch(const struct sim_call *call, CUgraphExec executable, CUstream handle);

CUresult sim_stream_query(const struct sim_call *call, CUstream handle);
CUresult sim_stream_synchronize(const struct sim_call *call, CUstream handle);
CUresult sim_device_synchronize(const struct sim_call *call);
/* Returns once no submitted operation has yet to read or write memory. */
void sim_await_memory_effects(void);

CUresult sim_capture_begin(const struct sim_call *call, CUstream handle);
CUresult sim_capture_end(const struct sim_call *call, CUstream handle, CUgraph *graph);

CUresult sim_event_create(CUevent *event, unsigned flags);
CUresult sim_event_destroy(CUevent event);
CUresult sim_event_record(const struct sim_call *call, CUevent event, CUstream handle);
CUresult sim_event_query(CUevent event);
CUresult sim_event_synchronize(const struct sim_call *call, CUevent event);
CUresult sim_event_elapsed(float *milliseconds, CUevent start, CUevent end);
CUresult sim_stream_wait_event(const struct sim_call *call, CUstream handle, CUevent event);

#endif
