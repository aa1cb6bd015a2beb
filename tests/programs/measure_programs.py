"""Applies gpuwhy's first fix to each real program, and measures it on the simulated GPU.

A program is recorded once for each round, and the report with the median prediction is taken. In
each round it then runs without the profiler, as it is and with the fix. `spread` is the range of
the rounds' own gains. The exit status is 1 if a target is missed.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

from applying import CannotApply, describe
from first_fix import FASTER, MEDIAN_ERROR, WORST_ERROR, Bench, Outcome, try_first_fix
from harness import BUILD
from real_programs import PROGRAMS

LEAST_FASTER = 11
ROW = "{:20} {:24} {:26} {:34} {:>9} {:>8} {:>6} {:>6}"
HEADINGS = ("program", "finding", "line", "setting", "predicted", "measured", "error", "spread")


def shown(form, value):
    return "-" if value is None else form.format(value)


def row(name, outcome):
    finding = outcome.finding
    settings = finding and " ".join(dict.fromkeys(map(describe, finding["settings"])))
    return ROW.format(
        name,
        finding["id"] if finding else "-",
        outcome.line or "-",
        settings or ("a change of code" if finding else "-"),
        shown("{:.2f}x", outcome.predicted),
        shown("{:.2f}x", outcome.measured),
        shown("{:+.0%}", outcome.error),
        shown("{:.0%}", outcome.spread),
    )


def totals(outcomes):
    """Each figure with its target, and whether that is met."""
    count = len(outcomes)
    gains = [outcome.measured for outcome in outcomes if outcome.measured]
    errors = [abs(outcome.error) for outcome in outcomes if outcome.error is not None]
    faster, slower = sum(gain >= FASTER for gain in gains), sum(gain < 1 for gain in gains)
    least = min(LEAST_FASTER, count)
    yield f"{len(errors)} of {count} predicted and measured", "all", len(errors) == count
    yield f"{faster} faster", f"at least {least}", faster >= least
    yield f"{slower} slower", "none", not slower
    if errors:
        median, worst = statistics.median(errors), max(errors)
        yield f"median error {median:.1%}", f"at most {MEDIAN_ERROR:.0%}", median <= MEDIAN_ERROR
        yield f"worst error {worst:.1%}", f"at most {WORST_ERROR:.0%}", worst <= WORST_ERROR


def measure(bench, program, rounds):
    outcome, problem = Outcome(), None
    try:
        try_first_fix(bench, program, rounds, outcome)
    except CannotApply as reason:
        problem = f"The fix cannot be applied: {reason}"
    except (AssertionError, subprocess.TimeoutExpired) as error:
        problem = f"It failed: {error}"
    print(row(program.name, outcome), flush=True)
    if len(ids := {each["id"] for each in outcome.first_findings}) > 1:
        print(f"    Its reports disagree on the first fix: {', '.join(sorted(ids))}", flush=True)
    if problem:
        print(f"    {problem}", flush=True)
    if program.limit:
        print(f"    {program.limit} `make test-gpu` measures the true gain.", flush=True)
    return outcome


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--only", default="", metavar="A,B", help="names of programs; all by default")
    add("--rounds", type=int, default=3)
    add("--build", type=Path, default=BUILD, help="the folder with gpuwhy and its library")
    add("--keep", type=Path, metavar="DIR", help="a new folder for the recordings and programs")
    arguments = parser.parse_args()
    names = arguments.only.split(",") if arguments.only else list(PROGRAMS)
    for name in names:
        if name not in PROGRAMS:
            parser.error(f"no program is called {name}; there are {', '.join(PROGRAMS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.keep and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")
    return arguments, [PROGRAMS[name] for name in names]


def main():
    arguments, programs = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="gpuwhy-programs-") as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, arguments.build.resolve() / "gpuwhy")
        print("On the simulated GPU\n" + ROW.format(*HEADINGS), flush=True)
        results = list(totals([measure(bench, each, arguments.rounds) for each in programs]))
    print()
    for figure, target, met in results:
        print(f"{figure:34} target: {target:14} {'met' if met else 'MISSED'}")
    return 0 if all(met for *_, met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
