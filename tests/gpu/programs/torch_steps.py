"""Even PyTorch steps, with and without torch.profiler. Each scenario prints what it did as JSON."""

import json
import statistics
import sys
import time

import torch

GPU_CYCLES = 8_000_000
HOST_SECONDS = 0.004
STEPS = 60
BURSTS, BURST_LAUNCHES = 50, 200

values = torch.zeros(1024, device="cuda")


def run_steps(count):
    for _ in range(count):
        torch.cuda._sleep(GPU_CYCLES)
        for _ in range(10):
            values.add_(1)
        torch.cuda.synchronize()
        # Not a sleep, whose length varies more between runs.
        until = time.perf_counter() + HOST_SECONDS
        while time.perf_counter() < until:
            pass


def launch_ns():
    costs = []
    for _ in range(BURSTS):
        began = time.monotonic_ns()
        for _ in range(BURST_LAUNCHES):
            values.add_(1)
        costs.append((time.monotonic_ns() - began) / BURST_LAUNCHES)
        torch.cuda.synchronize()
    return round(statistics.median(costs))


def plain():
    """Ends straight after a step, so that only the flush at exit can deliver the last ones."""
    cost = launch_ns()
    run_steps(STEPS)
    return {"launch_ns": cost, "steps": STEPS}


def profiled():
    bare = launch_ns()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        facts = plain()
    profile.export_chrome_trace("kineto.json")
    return {**facts, "bare_launch_ns": bare}


def profiled_midway():
    run_steps(STEPS)
    with torch.profiler.profile() as profile:
        run_steps(STEPS)
    run_steps(STEPS)
    profile.export_chrome_trace("kineto.json")
    return {"steps_per_part": STEPS}


if __name__ == "__main__":
    scenarios = {scenario.__name__: scenario for scenario in (plain, profiled, profiled_midway)}
    print(json.dumps(scenarios[sys.argv[1]]()))
