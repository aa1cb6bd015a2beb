"""A ranking metric is computed on the CPU after every step. The fix computes it rarely."""

import numpy as np
import rig
import torch

CATALOGUE = 300_000


def precision_at_100(scores, relevant):
    order = np.argsort(scores, kind="stable")  # planted
    return relevant[order[:100]].mean()


def main():
    args = rig.options(__doc__, steps=55)
    generator = np.random.default_rng(0)
    popularity = generator.normal(size=CATALOGUE)
    relevant = generator.random(CATALOGUE) < 0.1
    tower = torch.nn.Linear(48, 1).cuda()
    optimizer = torch.optim.Adam(tower.parameters())
    users = torch.randn(128, 48, device="cuda")

    best = 0.0
    watch = rig.Stopwatch()
    for step in range(args.steps):
        torch.cuda._sleep(12_000_000)
        optimizer.zero_grad()
        affinity = tower(users).tanh().mean()
        affinity.backward()
        optimizer.step()
        if step % (1000 if args.fix else 1) == 0:
            best = max(best, precision_at_100(popularity + affinity.item(), relevant))
        watch.lap()
    print("best precision at 100:", best)
    watch.report()


if __name__ == "__main__":
    main()
