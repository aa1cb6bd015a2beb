"""Each step logs, sorts and sleeps on the host, all while the GPU works through its queue."""

import logging
import random
import time

import rig
import torch

log = logging.getLogger("trainer")


def housekeeping(step, difficulties):
    hardest = sorted(difficulties)[-200:]
    for rank, difficulty in enumerate(hardest):
        log.info("step %d: hard example %d scores %.3f", step, rank, difficulty)  # innocent
    time.sleep(0.004)


def main():
    args = rig.options(__doc__, steps=30)
    logging.basicConfig(level=logging.INFO)
    difficulties = [random.random() for _ in range(30_000)]
    model = torch.nn.Linear(32, 2).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    x = torch.randn(16, 32, device="cuda")
    watch = rig.Stopwatch()
    for step in range(args.steps):
        torch.cuda._sleep(100_000_000)
        optimizer.zero_grad()
        model(x).softmax(dim=1).std().backward()
        optimizer.step()
        watch.lap()
        housekeeping(step, difficulties)
        torch.cuda.synchronize()
    watch.report()


if __name__ == "__main__":
    main()
