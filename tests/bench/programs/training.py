"""Trains a small MLP for as many steps as each line of its input asks, so that jobs can take turns.

A line is `KIND STEPS`. The answer is the wall time of those steps, and the CPU time that all the
process's threads have used since it started. With --profile, torch.profiler records throughout.
"""

import functools
import os
import sys
import tempfile
import time

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

WIDTH = 128
BATCH_SIZE = 32
WORKERS = 4
SAMPLE_FILES = 64
DECODING_SECONDS = 0.001
GPU_BOUND_NS = 20_000_000

model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH)).cuda()
optimizer = torch.optim.AdamW(model.parameters())
rows = torch.zeros(BATCH_SIZE, WIDTH)


class Samples(Dataset):
    def __init__(self, decoding_seconds):
        self.decoding_seconds = decoding_seconds
        self.folder = tempfile.mkdtemp(dir=".")
        for index in range(SAMPLE_FILES):
            with open(f"{self.folder}/{index}", "wb") as file:
                file.write(bytes(WIDTH * 4))

    def __len__(self):
        return 10**9

    def __getitem__(self, index):
        until = time.thread_time() + self.decoding_seconds
        while time.thread_time() < until:
            sum(range(1000))
        with open(f"{self.folder}/{index % SAMPLE_FILES}", "rb") as file:
            return torch.frombuffer(bytearray(file.read()), dtype=torch.float32)


def bare_launch():
    torch.cuda._sleep(1)


def launch_bound(batch=rows):
    batch = batch.cuda()
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(batch), batch)
    loss.backward()
    optimizer.step()
    return loss.item()


def gpu_bound():
    """It syncs at every step, so that no queue of work hides a delay on the host."""
    launch_bound()
    torch.cuda._sleep(GPU_BOUND_NS)
    torch.cuda.synchronize()


@functools.cache
def batches(decoding_seconds):
    samples = Samples(decoding_seconds)
    return iter(DataLoader(samples, BATCH_SIZE, num_workers=WORKERS, pin_memory=True))


def with_decoding_workers():
    launch_bound(next(batches(DECODING_SECONDS)))


def with_workers():
    launch_bound(next(batches(0)))


if "--profile" in sys.argv:
    profiler = torch.profiler.profile()
    profiler.start()
for line in sys.stdin:
    kind, steps = line.split()
    step = globals()[kind]
    start = time.monotonic_ns()
    for _ in range(int(steps)):
        step()
    print(time.monotonic_ns() - start, time.process_time_ns(), flush=True)
if "--profile" in sys.argv:
    # What the profiler does once it stops takes longer still, and is not counted against it.
    os._exit(0)
