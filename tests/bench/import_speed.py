"""Times `gpuwhy report` on a Kineto trace, beside HolisticTraceAnalysis and at ten times the size.

Usage: import_speed.py GPUWHY PYTHON_WITH_HTA [TRACES]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

HERE = Path(__file__).parent
SAMPLE = "sam-a100-before.json.gz"
ROUNDS = 7
SCALE = 10

Run = namedtuple("Run", "seconds cpu_seconds mebibytes result")


def measure(*command):
    """This process stays small, since a child's peak memory counts from its parent's."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            raise SystemExit(f"{command} failed: {errors.read().decode()}")
        result = json.load(output)
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, result)


def middle(runs, figure):
    return statistics.median(getattr(run, figure) for run in runs)


def describe(name, runs):
    seconds = [run.seconds for run in runs]
    print(
        f"{name:28}{middle(runs, 'seconds'):7.3f} s ({min(seconds):.3f} to {max(seconds):.3f}),"
        f" {middle(runs, 'cpu_seconds'):.2f} s of CPU, {middle(runs, 'mebibytes'):.0f} MiB"
    )


def growth_by_round(small_runs, large_runs):
    """A long run averages over the machine's slow spells, so it is set against a mean."""
    for index, large in enumerate(large_runs):
        around = small_runs[index * SCALE : (index + 1) * SCALE]
        yield large.seconds / statistics.mean(run.seconds for run in around)


def check_same_answer(ours, large, theirs):
    """HTA counts copies as busy, and rounds to microseconds."""
    (device,), (large_device,) = ours["devices"], large["devices"]
    excess = device["idle_ns"] - theirs["idle_us"] * 1000
    if not 0 <= excess <= device["causes"].get("transfer", 0):
        raise SystemExit(f"HTA finds {theirs['idle_us']} µs idle, and we {device['idle_ns']} ns")
    if large_device["kernels"] != SCALE * device["kernels"]:
        raise SystemExit(f"the large trace does not have {SCALE} times the kernels")


def main(gpuwhy, peer_python, traces=""):
    sample = [path for path in [Path(traces, SAMPLE)] if traces and path.is_file()]
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "one/trace.json"), Path(folder, "large.json")
        small.parent.mkdir()
        for path, copies in ((small, 1), (large, SCALE)):
            generate = [sys.executable, HERE / "big_trace.py", path, str(copies), *sample]
            subprocess.run(generate, check=True)
        os.sync()
        source = f"{SAMPLE}, unpacked" if sample else f"a made-up trace, for want of {SAMPLE}"
        print(f"{source}: {small.stat().st_size / 1e6:.0f} MB. Medians of {ROUNDS} rounds.")
        ours, ours_large, theirs = [], [], []
        for _ in range(ROUNDS):
            theirs.append(measure(peer_python, HERE / "hta_breakdown.py", small.parent))
            # Half before and half after, so that both sizes meet the same spell of the machine.
            for path in [small] * (SCALE // 2) + [large] + [small] * (SCALE // 2):
                runs = ours if path == small else ours_large
                runs.append(measure(gpuwhy, "report", "--json", path))
    check_same_answer(ours[0].result, ours_large[0].result, theirs[0].result)
    describe("HolisticTraceAnalysis", theirs)
    describe("gpuwhy", ours)
    describe(f"gpuwhy, {SCALE} times the size", ours_large)
    peer_seconds = statistics.median(run.result["seconds"] for run in theirs)
    speed = peer_seconds / middle(ours, "seconds")
    memory = middle(ours, "mebibytes") / middle(theirs, "mebibytes")
    growth = statistics.median(growth_by_round(ours, ours_large))
    verdicts = (
        (f"{speed:.1f} times as fast as HTA, its imports aside", "30 or more", speed >= 30),
        (f"{memory:.3f} of its memory", "0.2 or less", memory <= 0.2),
        (f"{growth:.1f} times as long at {SCALE} times the size", "11 or less", growth <= 11),
    )
    for figure, target, met in verdicts:
        print(f"{'met' if met else 'MISSED':8}{figure} (target: {target})")
    return 0 if all(met for _, _, met in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
