#include "core/stream.h"
#include "cudart/runtime.h"

/* With no thread to run it later, the caller waits for the stream and runs it itself. */
static CUresult run_on_host(const struct sim_call *call, cudaStream_t stream, cudaHostFn_t function,
                            void *data) {
    CUresult result = sim_stream_synchronize(call, stream);
    if (result == CUDA_SUCCESS)
        function(data);
    return result;
}

static CUresult call_back(const struct sim_call *call, cudaStream_t stream,
                          cudaStreamCallback_t callback, void *data) {
    CUresult result = sim_stream_synchronize(call, stream);
    if (result == CUDA_SUCCESS)
        callback(stream, cudaSuccess, data);
    return result;
}

/* clang-format off */
RUNTIME(cudaStreamCreate, (cudaStream_t *stream), sim_stream_create(stream, cudaStreamDefault, 0))
RUNTIME(cudaStreamCreateWithFlags, (cudaStream_t *stream, unsigned flags),
    sim_stream_create(stream, flags, 0))
RUNTIME(cudaStreamCreateWithPriority, (cudaStream_t *stream, unsigned flags, int priority),
    sim_stream_create(stream, flags, priority))
RUNTIME(cudaStreamDestroy, (cudaStream_t stream), sim_stream_destroy(stream))
RUNTIME_PTSZ(cudaStreamGetPriority, (cudaStream_t stream, int *priority),
    SIM_ANSWER(priority, sim_stream_info(&call, stream).priority))
RUNTIME_PTSZ(cudaStreamGetFlags, (cudaStream_t stream, unsigned *flags),
    SIM_ANSWER(flags, sim_stream_info(&call, stream).flags))
RUNTIME_PTSZ(cudaStreamGetId, (cudaStream_t stream, unsigned long long *id),
    SIM_ANSWER(id, sim_stream_info(&call, stream).id))
RUNTIME_PTSZ(cudaStreamQuery, (cudaStream_t stream), sim_stream_query(&call, stream))
RUNTIME_PTSZ(cudaStreamSynchronize, (cudaStream_t stream), sim_stream_synchronize(&call, stream))
RUNTIME_PTSZ(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
    sim_stream_wait_event(&call, stream, event))
RUNTIME_PTSZ(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
    run_on_host(&call, stream, function, data))
RUNTIME_PTSZ(cudaStreamAddCallback,
    (cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags),
    call_back(&call, stream, callback, data))

RUNTIME(cudaEventCreate, (cudaEvent_t *event), sim_event_create(event, cudaEventDefault))
RUNTIME(cudaEventCreateWithFlags, (cudaEvent_t *event, unsigned flags),
    sim_event_create(event, flags))
RUNTIME(cudaEventDestroy, (cudaEvent_t event), sim_event_destroy(event))
RUNTIME_PTSZ(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
    sim_event_record(&call, event, stream))
RUNTIME_PTSZ(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
    sim_event_record(&call, event, stream))
RUNTIME(cudaEventQuery, (cudaEvent_t event), sim_event_query(event))
RUNTIME(cudaEventSynchronize, (cudaEvent_t event), sim_event_synchronize(&call, event))
RUNTIME(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
    sim_event_elapsed(milliseconds, start, end))
