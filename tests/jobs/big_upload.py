"""A job that uploads a large batch from pageable memory each step, and uses little of it."""

import sys
from pathlib import Path

import torch
from torch import nn

# Unlike `python`, runpy leaves a script's folder off the path.
sys.path.insert(0, str(Path(__file__).parent))

import rig

GPU_CYCLES = 3_000_000


def main():
    parser = rig.parser(__doc__, steps=60)
    parser.add_argument("--megabytes", type=int, default=384)
    args = parser.parse_args()

    model = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    frames = torch.ones(args.megabytes * 1024, 256)
    labels = torch.randint(10, (64,), device="cuda")
    if args.fix:
        frames = frames.cuda()

    watch = rig.Stopwatch()
    for _ in range(args.steps):
        batch = frames.to("cuda")  # planted
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(batch[:64]), labels)
        loss.backward()
        optimizer.step()
        watch.lap()
    print(f"final loss {loss.item():.4f}")
    watch.report()


if __name__ == "__main__":
    main()
