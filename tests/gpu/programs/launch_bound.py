"""launch_bound.py SECONDS: trains with tiny operators, and gives the median of its later steps."""

import json
import statistics
import sys
import time

import torch

model = torch.nn.Linear(64, 64).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
rows = torch.zeros(32, 64, device="cuda")
ends = []
while len(ends) < 2 or ends[-1] - ends[0] < float(sys.argv[1]) * 1e9:
    for _ in range(300):
        rows.add_(1)
    optimizer.zero_grad()
    model(rows).sum().backward()
    optimizer.step()
    ends.append(time.monotonic_ns())
lengths = [later - earlier for earlier, later in zip(ends, ends[1:])]
print(json.dumps({"steps": len(ends), "step_ns": statistics.median(lengths[len(lengths) // 2 :])}))
