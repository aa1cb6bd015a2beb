"""Starts PyTorch's own profiler in the middle of a run, twice, and prints the kernels it saw."""

import json

import torch

data = torch.ones(64, device="cuda")


def work():
    for _ in range(5):
        data.add_(1)
    torch.cuda.synchronize()


work()
for _ in range(2):
    with torch.profiler.profile() as profiler:
        work()
    profiler.export_chrome_trace("trace.json")
    with open("trace.json") as trace:
        print(sum(event.get("cat") == "kernel" for event in json.load(trace)["traceEvents"]))
    work()
