"""A job that keeps the GPU busy. Printing the loss each step costs it next to nothing."""

import sys
from pathlib import Path

import torch
from torch import nn

# Unlike `python`, runpy leaves a script's folder off the path.
sys.path.insert(0, str(Path(__file__).parent))

import rig

# Stands for a large model: 80 ms at 1 GHz, and about half that on a recent GPU.
GPU_CYCLES = 80_000_000


def main():
    args = rig.options(__doc__, steps=40)

    model = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(64, 256, device="cuda")
    labels = torch.randint(10, (64,), device="cuda")

    watch = rig.Stopwatch()
    for _ in range(args.steps):
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        print(loss.item())  # innocent
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
