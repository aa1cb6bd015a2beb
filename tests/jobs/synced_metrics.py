"""A home-made tracker keeps a file for each metric, and forces every value to the disk."""

import os
import tempfile
import time

import rig
import torch
from torch import nn

TASKS = 48


class Tracker:
    def __init__(self, folder, durable):
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        self.files = [os.open(f"{folder}/loss_{task}.log", flags) for task in range(TASKS)]
        self.durable = durable

    def track(self, step, values):
        for file, value in zip(self.files, values):
            os.write(file, f"{step}\t{value}\n".encode())
            if self.durable:
                os.fsync(file)  # planted


def require_disk(folder):
    tracker, started = Tracker(folder, durable=True), time.perf_counter()
    for _ in range(3):
        tracker.track(-1, [0] * TASKS)
    if time.perf_counter() - started < 3 * TASKS * 40e-6:
        rig.skip("fsync does not wait for a disk in the temporary folder")


def main(args, folder):
    require_disk(folder)
    tracker = Tracker(folder, durable=not args.fix)
    heads = nn.Linear(64, TASKS).cuda()
    optimizer = torch.optim.Adam(heads.parameters())
    features = torch.randn(32, 64, device="cuda")
    watch = rig.Stopwatch()
    for step in range(args.steps):
        torch.cuda._sleep(10_000_000)
        optimizer.zero_grad()
        losses = heads(features).abs().mean(dim=0)
        losses.sum().backward()
        optimizer.step()
        tracker.track(step, losses.tolist())
        watch.lap()
    watch.report()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as logs:
        main(rig.options(__doc__, steps=75), logs)
