"""The whole step is one CUDA graph, so the GPU is busy although the host launches no kernels."""

import rig
import torch

args = rig.options(__doc__, steps=55)
model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
x = torch.randn(32, 64, device="cuda")


def step():
    torch.cuda._sleep(50_000_000)
    model(x).square().mean().backward()
    optimizer.step()


# Capture needs a warm-up on a side stream.
side = torch.cuda.Stream()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(side):
    step()
torch.cuda.current_stream().wait_stream(side)

optimizer.zero_grad()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    step()

watch = rig.Stopwatch()
for _ in range(args.steps):
    graph.replay()  # innocent
    watch.lap()
watch.report()
