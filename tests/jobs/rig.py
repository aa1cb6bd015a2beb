"""The switches and the stopwatch that all jobs share.

A job's model is tiny, so `torch.cuda._sleep` stands for the rest of a large one. A million cycles
last 1 ms on the simulated GPU, and about half that on a recent real one.
"""

import argparse
import os
import sys

import torch

CORES = len(os.sched_getaffinity(0))
WARM_UP_STEPS = 5
SKIPPED = 77


def parser(description, steps):
    switches = argparse.ArgumentParser(description=description)
    switches.add_argument("--steps", type=int, default=steps)
    switches.add_argument("--fix", action="store_true", help="apply the fix, if there is a fault")
    return switches


def options(description, steps):
    return parser(description, steps).parse_args()


def options_with_workers(description, steps, planted, fixed):
    switches = parser(description, steps)
    switches.add_argument("--workers", type=int, help=f"{planted}, or {fixed} with --fix")
    args = switches.parse_args()
    if args.workers is None:
        args.workers = fixed if args.fix else planted
    return args


def skip(reason):
    print(f"skipped: {reason}", file=sys.stderr)
    sys.exit(SKIPPED)


class Stopwatch:
    """Times steps with CUDA events, since a synchronisation would change what it measures."""

    def __init__(self):
        self.start, self.end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self.steps = -WARM_UP_STEPS

    def lap(self):
        self.steps += 1
        (self.end if self.steps > 0 else self.start).record()

    def report(self):
        torch.cuda.synchronize()
        if self.steps > 0:
            mean_ms = self.start.elapsed_time(self.end) / self.steps
            print(f"\nsteady step: {mean_ms:.4f} ms", file=sys.stderr)
