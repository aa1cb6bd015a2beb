"""Measures what `gpuwhy top` costs beside a dense job, from the start and joining late."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import COMMAND, WITH_SIM, bytes_in, compile_program, environment, eventually
from long_run import LAUNCHES, NO_LATENCY


def start_top(*arguments):
    return subprocess.Popen([COMMAND, "top", *arguments], stdout=subprocess.DEVNULL)


def cost_of(process):
    """Its CPU time in seconds and its peak memory in megabytes."""
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def measure(folder, seconds, rate):
    program = compile_program(LAUNCHES, folder / "launches", cuda=True)
    path = folder / "recording"
    command = [WITH_SIM, COMMAND, "run", "-o", path, "--", program, str(seconds * rate), str(rate)]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, env=environment(GPUSIM_KERNEL_US=1, **NO_LATENCY), **quiet):
        eventually(lambda: bytes_in(path))
        start = time.perf_counter()
        attached = start_top(path)
        for _ in range(3):
            time.sleep(seconds * 0.3)
            size = bytes_in(path) / 1e6
            cpu, memory = cost_of(start_top("--once", path))
            print(f"Joining at {size:.0f} MB of recording: {cpu:.2f} s of CPU, {memory:.0f} MB")
        cpu, memory = cost_of(attached)
        share = cpu / (time.perf_counter() - start)
    print(f"Following {rate:,} launches a second: {share:.1%} of a core, {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--rate", type=int, default=50_000, help="launches a second")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), options.seconds, options.rate)
