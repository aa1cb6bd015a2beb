#include "core/graph.h"

#include "core/os.h"

#include <stdlib.h>

static _Atomic uint32_t last_id;

CUgraph sim_graph_create(void) {
    CUgraph graph = sim_zeroed(sizeof *graph);
    graph->id = ++last_id;
    return graph;
}

void sim_graph_append(CUgraph graph, const struct sim_work *work) {
    if (graph->count == graph->capacity) {
        graph->capacity = graph->capacity * 2 + 16;
        struct sim_work *grown = realloc(graph->nodes, graph->capacity * sizeof *grown);
        if (!grown)
            sim_abort("out of host memory");
        graph->nodes = grown;
    }
    struct sim_work *node = &graph->nodes[graph->count];
    *node = *work;
    node->graph_id = graph->id;
    node->node_index = graph->count++;
}

CUresult sim_graph_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    if (!graph || !count)
        return CUDA_ERROR_INVALID_VALUE;
    *count = nodes ? sim_min(*count, graph->count) : graph->count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = (CUgraphNode)&graph->nodes[i];
    return CUDA_SUCCESS;
}

CUresult sim_graph_destroy(CUgraph graph) {
    if (!graph)
        return CUDA_ERROR_INVALID_VALUE;
    free(graph->nodes);
    free(graph);
    return CUDA_SUCCESS;
}

CUresult sim_graph_instantiate(CUgraphExec *executable, CUgraph graph) {
    if (!executable || !graph)
        return CUDA_ERROR_INVALID_VALUE;
    *executable = sim_zeroed(sizeof **executable);
    (*executable)->graph.id = ++last_id;
    for (size_t i = 0; i < graph->count; i++)
        sim_graph_append(&(*executable)->graph, &graph->nodes[i]);
    return CUDA_SUCCESS;
}

CUresult sim_graph_exec_destroy(CUgraphExec executable) {
    if (!executable)
        return CUDA_ERROR_INVALID_VALUE;
    free(executable->graph.nodes);
    free(executable);
    return CUDA_SUCCESS;
}
