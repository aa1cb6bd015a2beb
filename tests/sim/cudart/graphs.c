#include "core/graph.h"
#include "core/stream.h"
#include "cudart/runtime.h"

static CUresult capture_info(CUgraph capture, enum cudaStreamCaptureStatus *status,
                             unsigned long long *id, cudaGraph_t *graph) {
    if (id && capture)
        *id = capture->id;
    if (graph)
        *graph = capture;
    return SIM_ANSWER(status,
                      capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone);
}

static CUresult no_dependencies(const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                size_t *count) {
    if (nodes)
        *nodes = NULL;
    if (edges)
        *edges = NULL;
    if (count)
        *count = 0;
    return CUDA_SUCCESS;
}

static CUresult exchange_mode(enum cudaStreamCaptureMode *mode) {
    static _Thread_local enum cudaStreamCaptureMode current;
    if (!mode)
        return CUDA_ERROR_INVALID_VALUE;
    enum cudaStreamCaptureMode previous = current;
    current = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

/* clang-format off */
RUNTIME_PTSZ(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
    sim_capture_begin(&call, stream))
RUNTIME_PTSZ(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
    sim_capture_end(&call, stream, graph))
RUNTIME_PTSZ(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
    capture_info(sim_stream_info(&call, stream).capture, status, NULL, NULL))
RUNTIME_PTSZ(cudaStreamGetCaptureInfo,
    (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
     cudaGraph_t *graph, const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
     size_t *count),
    no_dependencies(nodes, edges, count),
    capture_info(sim_stream_info(&call, stream).capture, status, id, graph))
RUNTIME_NO_CONTEXT(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode *mode),
    exchange_mode(mode))

RUNTIME(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
    sim_graph_nodes(graph, nodes, count))
RUNTIME(cudaGraphInstantiate,
    (cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags),
    sim_graph_instantiate(executable, graph))
RUNTIME(cudaGraphInstantiateWithFlags,
    (cudaGraphExec_t *executable, cudaGraph_t graph, unsigned long long flags),
    sim_graph_instantiate(executable, graph))
RUNTIME_PTSZ(cudaGraphUpload, (cudaGraphExec_t executable, cudaStream_t stream), CUDA_SUCCESS)
RUNTIME_PTSZ(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
    sim_graph_launch(&call, executable, stream))
RUNTIME(cudaGraphDestroy, (cudaGraph_t graph), sim_graph_destroy(graph))
RUNTIME(cudaGraphExecDestroy, (cudaGraphExec_t executable), sim_graph_exec_destroy(executable))
