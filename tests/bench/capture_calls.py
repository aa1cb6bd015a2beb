"""What a tracer adds to one call: gpuwhy, the floor and uftrace, in C and under Python frames."""

import json
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from capture_figures import Estimate, at_most, ratio, require, rotated
from harness import BUILD, COMMAND, compile_program, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
PATTERNS = {
    "run": "writes that merge",
    "descriptors": "writes to two descriptors",
    "sites": "writes from two sites",
    "launches": "CUDA launches",
}
BURSTS = 60
# Enough for every tracer to have been once round its buffer.
WARM_UP_BURSTS = 36
CALLS = 1000
# With CUPTI, gpuwhy would also record the launches that go straight to the library. What CUPTI's
# records cost is in the figure for a PyTorch step.
SETTINGS = {"GPUSIM_LAUNCH_US": 0, "GPUSIM_KERNEL_US": 0, "GPUWHY_CUPTI": "/no-such-library"}


def function_of(pattern):
    return "cudaLaunchKernel" if pattern == "launches" else "write"


def added_ns(job):
    pairs = [line.split() for line in job.stdout.splitlines()][WARM_UP_BURSTS:BURSTS]
    return statistics.median(int(traced) - int(direct) for direct, traced in pairs) / CALLS


def under_floor(command, pattern, folder, floor):
    job = run(*command, cwd=folder, LD_PRELOAD=floor, **SETTINGS)
    require(int(job.stderr) == BURSTS * CALLS, f"the floor saw {job.stderr} calls")
    return added_ns(job)


def under_uftrace(command, pattern, folder):
    job = run("uftrace", "record", "--force", "--no-event", *command, cwd=folder, **SETTINGS)
    table = run("uftrace", "report", cwd=folder).stdout
    seen = re.search(rf"(\d+)\s+{function_of(pattern)}$", table, re.MULTILINE)
    require(seen and int(seen[1]) == BURSTS * CALLS, f"uftrace reports\n{table}")
    return added_ns(job)


def check_recording(pattern, folder, source):
    """Every call must be there, with its line, and merged only where the pattern allows."""
    events = json.loads(run(COMMAND, "export", "-o", "-", "recording", cwd=folder).stdout)
    records = [
        event["args"]
        for event in events["traceEvents"]
        if event["name"] == function_of(pattern)
        and event["cat"] != "estimated"
        and event["args"].get("file") == str(source)
        and event["args"].get("target", "/dev/null") == "/dev/null"
    ]
    calls = sum(record.get("calls", 1) for record in records)
    require(calls == BURSTS * CALLS, f"{calls} of {BURSTS * CALLS} calls were recorded")
    merged = len(records) < calls
    require(merged == (pattern == "run"), f"{pattern}: {calls} calls in {len(records)} records")


def under_gpuwhy(command, pattern, folder, source):
    job = run(COMMAND, "run", "-o", "recording", "--", *command, cwd=folder, **SETTINGS)
    check_recording(pattern, folder, source)
    return added_ns(job)


def build(folder):
    def compiled(source, name, *flags):
        flags += (f"-Wl,-rpath,{BUILD}/sim",)
        return compile_program(PROGRAMS / source, Path(folder, name), *flags, cuda=True)

    return (
        compiled("hooked_calls.c", "hooked_calls"),
        compiled("hooked_calls.c", "hooked_calls.so", "-shared", "-fPIC"),
        compiled("floor.c", "floor.so", "-shared", "-fPIC"),
    )


def measure(rounds):
    """Nanoseconds added in each round, by pattern and tracer."""
    added = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as built:
        program, library, floor = build(built)
        script = PROGRAMS / "hooked_calls.py"
        tracers = {
            "floor": (under_floor, [program], floor),
            "gpuwhy": (under_gpuwhy, [program], PROGRAMS / "hooked_calls.c"),
            "uftrace": (under_uftrace, [program]),
            "30 Python frames": (under_gpuwhy, [sys.executable, script, library], script),
        }
        for turn in range(rounds):
            for pattern in PATTERNS:
                for name in rotated(tracers, turn):
                    under, command, *more = tracers[name]
                    with tempfile.TemporaryDirectory() as folder:
                        command = [*command, pattern, BURSTS, CALLS]
                        added[pattern][name].append(under(command, pattern, folder, *more))
    return added


def judge(rounds):
    added = measure(rounds)
    print(f"{f'ns added to a call, {rounds} rounds':32}", *(f"{n:>17}" for n in added["run"]))
    for pattern, title in PATTERNS.items():
        print(f"{title:32}", *(f"{Estimate(ns):.1f}".rjust(17) for ns in added[pattern].values()))
    for ours, theirs, limit, words in (
        ("gpuwhy", "floor", 1.5, "in C: {:.2f} times the floor"),
        ("gpuwhy", "uftrace", 1, "in C: {:.2f} times uftrace"),
        ("30 Python frames", "floor", 4, "under 30 Python frames: {:.2f} times the floor"),
    ):
        for pattern, title in PATTERNS.items():
            times = ratio(added[pattern][ours], added[pattern][theirs])
            yield at_most(times, limit, f"{title} {words.format(times)}", f"{limit} or less")
