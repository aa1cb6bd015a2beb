"""Sinkhorn's iteration launches a thousand tiny kernels a step. The fix replays them as a graph."""

import rig
import torch

POINTS = 64


@torch.no_grad()
def sinkhorn(similarity):
    kernel = similarity.exp()
    u = torch.ones(POINTS, 1, device="cuda")
    for _ in range(250):
        u = (kernel @ (kernel.T @ u).reciprocal()).reciprocal()  # planted
    return u * kernel


def graphed(function, example):
    function(example)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = function(example)

    def replay(argument):
        example.copy_(argument)
        graph.replay()
        return result

    return replay


def main():
    args = rig.options(__doc__, steps=105)
    prototypes = torch.nn.Linear(32, POINTS).cuda()
    optimizer = torch.optim.SGD(prototypes.parameters(), lr=0.01)
    views = torch.randn(POINTS, 32, device="cuda")
    assign = graphed(sinkhorn, torch.zeros(POINTS, POINTS, device="cuda")) if args.fix else sinkhorn
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        scores = prototypes(views)
        loss = torch.nn.functional.cross_entropy(scores, assign(scores.detach()))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
