"""Trains with operators so small that a step is nearly all launching."""

import contextlib
import os

import stopwatch
import torch
from torch import nn

max_steps = 400
model = nn.Linear(64, 64).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
rows = torch.zeros(32, 64, device="cuda")

if os.environ.get("PROFILE"):
    profiler = torch.profiler.profile()
    profiler.start()
with contextlib.suppress(KeyboardInterrupt):
    for _ in range(max_steps):
        for _ in range(300):
            rows.add_(1)
        optimizer.zero_grad()
        model(rows).sum().backward()
        optimizer.step()
        stopwatch.lap("training", 1)
if os.environ.get("PROFILE"):
    # What the profiler does once it stops takes longer still, and is not counted against it.
    stopwatch.write()
    os._exit(0)
