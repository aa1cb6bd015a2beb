"""Measures what recording costs, at gpuwhy's default settings, beside other tracers."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import capture_calls
import capture_jobs

# Each with its number of rounds. With far fewer, verdicts near a target flip between runs, and the
# workers' rings have not filled when the collector's memory is read.
PARTS = {
    "calls": (capture_calls.judge, 30),
    "steps": (capture_jobs.judge_steps, 24),
    "collector": (capture_jobs.judge_collector, 30),
}
CAVEAT = """\
These figures are from the simulated GPU, as means with 95% intervals. Its CUPTI costs only the
writing of its records, so they cannot show what NVIDIA's costs: reports of that range from under
2% to over 50%."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="measure one part")
    parser.add_argument("--rounds", type=int, help="2 or more")
    options = parser.parse_args()
    print(CAVEAT, flush=True)
    verdicts = []
    for name, (judge, rounds) in PARTS.items():
        if options.only in (None, name):
            verdicts += judge(options.rounds or rounds)
    for figure, target, met in verdicts:
        print(f"{'met' if met else 'MISSED':8}{figure} (target: {target})")
    return 0 if all(verdict.met for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
