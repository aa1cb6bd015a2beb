/* A graph is the list of operations captured, replayed one after another. */
#ifndef SIM_GRAPH_H
#define SIM_GRAPH_H

#include "core/work.h"

/* Completes CUDA's opaque types, so that handles need no casts. */
struct CUgraph_st {
    uint32_t id;
    struct sim_work *nodes;
    size_t count, capacity;
};

struct CUgraphExec_st {
    struct CUgraph_st graph;
};

CUgraph sim_graph_create(void);
void sim_graph_append(CUgraph graph, const struct sim_work *work);
CUresult sim_graph_nodes(CUgraph graph, CUgraphNode *nodes, size_t *count);
CUresult sim_graph_destroy(CUgraph graph);
CUresult sim_graph_instantiate(CUgraphExec *executable, CUgraph graph);
CUresult sim_graph_exec_destroy(CUgraphExec executable);

#endif
