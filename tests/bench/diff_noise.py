"""Counts how often `gpuwhy diff` calls equal runs a change, and how often it finds a planted 5%."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness import COMMAND, record, run

JOB = Path(__file__).with_name("programs") / "steady_jobs.py"
KINDS = ("gpu", "sleep", "launches", "python", "pytorch")
FALSE_SHARE_MAX = 0.05
# Busy programs beside the first run and the second, in halves of the machine's cores.
LOADS = ((0, 2), (2, 0), (2, 2), (0, 1), (1, 3))


@contextlib.contextmanager
def outside_load(halves):
    count = -(-halves * len(os.sched_getaffinity(0)) // 2)
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def verdict(kind, scales, loads=(0, 0)):
    with tempfile.TemporaryDirectory() as before, tempfile.TemporaryDirectory() as after:
        for folder, scale, load in zip((before, after), scales, loads):
            with outside_load(load):
                record("python", JOB, kind, scale, cwd=folder, how="run", sim=True)
        return json.loads(run(COMMAND, "diff", "--json", before, after, cwd=before).stdout)[
            "verdict"
        ]


def measure(pairs):
    print("| Job | False, quiet | False, under load | Planted 5% found |\n|---|---|---|---|")
    false = 0
    for kind in KINDS:
        quiet = [verdict(kind, (1, 1)) for _ in range(pairs)]
        loaded = [verdict(kind, (1, 1), LOADS[pair % len(LOADS)]) for pair in range(pairs)]
        found = [verdict(kind, (1, 1.05)) for _ in range(pairs)].count("slower")
        wrong = [pairs - verdicts.count("within_noise") for verdicts in (quiet, loaded)]
        false += sum(wrong)
        print(f"| {kind} |", *(f"{count} of {pairs} |" for count in (*wrong, found)), flush=True)
    print(f"{false} of {2 * pairs * len(KINDS)} equal pairs were called a change (simulated GPU)")
    return false <= FALSE_SHARE_MAX * 2 * pairs * len(KINDS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10, help="for each job and column")
    sys.exit(not measure(parser.parse_args().pairs))
