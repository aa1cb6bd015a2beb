"""steady_jobs.py KIND SCALE: two seconds or so of equal steps, each with SCALE times the work."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "e2e/programs"))
kind, scale = sys.argv[1], float(sys.argv[2])

if kind == "pytorch":
    import torch

    model = torch.nn.Sequential(*(torch.nn.Linear(64, 64) for _ in range(round(40 * scale)))).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(250):
        model(torch.ones(8, 64, device="cuda")).sum().backward()
        optimizer.step()
        optimizer.zero_grad()
    # PyTorch aborts if the interpreter ends while autograd's thread still wants its lock.
    time.sleep(0.1)
    sys.exit()

from tiny_cuda import wait, work  # noqa: E402

for _ in range(100):
    if kind == "launches":
        for _ in range(round(1000 * scale)):
            work(1000)
    work(round({"gpu": 20e6, "sleep": 10e6}.get(kind, 2e6) * scale))
    wait()
    if kind == "sleep":
        time.sleep(0.01 * scale)
    if kind == "python":
        for _ in range(round(100 * scale)):
            table = {number: str(number) for number in range(1000)}
