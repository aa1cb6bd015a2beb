"""A job that keeps the GPU busy. Printing the loss each step costs it next to nothing."""

import argparse

import torch
from torch import nn

# Stands for a large model: 80 ms at 1 GHz, and about half that on a recent GPU.
GPU_CYCLES = 80_000_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40)
    args = parser.parse_args()

    model = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(64, 256, device="cuda")
    labels = torch.randint(10, (64,), device="cuda")

    for _ in range(args.steps):
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        print(loss.item())  # innocent


if __name__ == "__main__":
    main()
