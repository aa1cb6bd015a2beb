"""A job that uploads a large batch from pageable memory each step, and uses little of it."""

import argparse

import torch
from torch import nn

GPU_CYCLES = 3_000_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--megabytes", type=int, default=384)
    args = parser.parse_args()

    model = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    frames = torch.ones(args.megabytes * 1024, 256)
    labels = torch.randint(10, (64,), device="cuda")

    for _ in range(args.steps):
        batch = frames.to("cuda")  # planted
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(batch[:64]), labels)
        loss.backward()
        optimizer.step()
    print(f"final loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
