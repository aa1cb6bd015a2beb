"""Trains many small layers. Each argument names a habit that costs launches."""

import os
import sys
import time

import torch
from torch import nn

HABITS = set(sys.argv[1:])
if "blocks" in HABITS:
    os.environ["CUDA_LAUNCH_BLOCKING"] = "1"
torch.autograd.set_detect_anomaly("detects_anomalies" in HABITS)

model = nn.Sequential(*(nn.LayerNorm(64) for _ in range(48))).cuda()
loops = "loops" in HABITS
optimizer = torch.optim.AdamW(model.parameters(), foreach=False, fused=not loops)
for step in range(60):
    rows = 256 + (step * 16 if "pads" in HABITS else 0)
    loss = model(torch.empty(rows, 64, device="cuda")).sum()
    if "zeroes" in HABITS:
        model.zero_grad(set_to_none=False)
    else:
        optimizer.zero_grad()
    loss.backward()
    optimizer.step()

# PyTorch aborts if the interpreter exits while autograd's thread is still tidying up.
time.sleep(0.5)
