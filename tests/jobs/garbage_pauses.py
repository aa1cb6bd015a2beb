"""Each step makes many small objects, and so sets off full collections of a large heap."""

import collections
import gc

import rig
import torch

NODES_PER_STEP = 30_000


def expand_search_tree():
    return [[visits] for visits in range(NODES_PER_STEP)]  # planted


def main():
    args = rig.options(__doc__, steps=85)
    policy = torch.nn.Linear(64, 9).cuda()
    optimizer = torch.optim.SGD(policy.parameters(), lr=0.01)
    boards = torch.randn(32, 64, device="cuda")
    recent_trees = collections.deque(maxlen=3)
    if args.fix:
        gc.freeze()
        gc.set_threshold(10 * NODES_PER_STEP)

    watch = rig.Stopwatch()
    for _ in range(args.steps):
        recent_trees.append(expand_search_tree())
        torch.cuda._sleep(12_000_000)
        optimizer.zero_grad()
        policy(boards).log_softmax(dim=1).mean().neg().backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
