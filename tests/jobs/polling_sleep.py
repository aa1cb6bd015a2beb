"""Before each step the job looks for a request to pause, and sleeps even when there is none."""

import os
import tempfile
import time

import rig
import torch


def wait_while_paused(flag):
    while True:
        time.sleep(0.03)  # planted
        if not os.path.exists(flag):
            return


def main(args, flag):
    weights = torch.randn(64, 1, device="cuda", requires_grad=True)
    x, y = torch.randn(256, 64, device="cuda"), torch.randn(256, 1, device="cuda")
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        if not args.fix or os.path.exists(flag):
            wait_while_paused(flag)
        torch.cuda._sleep(10_000_000)
        (x @ weights - y).square().mean().backward()
        with torch.no_grad():
            weights -= 0.01 * weights.grad
        weights.grad = None
        watch.lap()
    watch.report()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(rig.options(__doc__, steps=65), os.path.join(folder, "PAUSE"))
