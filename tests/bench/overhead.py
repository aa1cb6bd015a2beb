"""Measures what the default budget costs whole jobs, and how true its reports are.

A machine's speed drifts by far more than 1%, so two copies of a job race, each on one core, and
swap cores five times a second. gpuwhy's threads may use either core, as they would a spare one.
"""

import argparse
import bisect
import contextlib
import csv
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))
sys.path.insert(1, str(Path(__file__).resolve().parents[1] / "programs"))

from capture_figures import Estimate, Verdict, at_most, require
from first_fix import Bench
from harness import COMMAND, WITH_SIM, environment, run
from real_programs import PROGRAMS, Program

OWN = Path(__file__).resolve().parent / "programs"
SMALL_OPERATORS = Program("small_operators.py", "torch", kernel_us=2)
PHASED = Program("phased_job.py", "torch", kernel_us=10)
LENGTHS = re.compile(r"\b(epochs|max_epochs|max_iters|max_steps|total_timesteps)( ?= ?\d+)")
OTHER_ENDS = {
    ".split(batch_size):": ".split(batch_size) * 10000:",
    "plots=False": "plots=False patience=0",
}
SWAP_SECONDS = 0.2
BLOCKS = 16
# The profiler keeps every event in memory.
PROFILER_SECONDS = 20
SHORT_STEPS = 1500
SHORT_ROUNDS = 6
RECORDED = (COMMAND, "run", "-o", "recording")


@dataclass
class Entrant:
    wrapper: tuple = ()
    variables: dict = field(default_factory=dict)


def source_of(program):
    return program.source if program.name in PROGRAMS else (OWN / program.script).read_text()


def steer(pid, core):
    """Moves a process tree to a core, but for gpuwhy's and CUPTI's threads."""
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            is_ours = (task / "comm").read_text().startswith(("gpuwhy", "cupti"))
            os.sched_setaffinity(int(task.name), os.sched_getaffinity(0) if is_ours else {core})
            for child in (task / "children").read_text().split():
                steer(int(child), core)


def race(bench, program, source, entrants, seconds=None, arguments=()):
    """Runs two copies until they end, or interrupts them after `seconds`. Returns their folders."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    folders, jobs = [], []
    for entrant in entrants:
        name = f"{program.name}-{next(bench.numbers)}"
        folder, command, variables = bench.prepare(program, source, name)
        words = [str(word) for word in (WITH_SIM, *entrant.wrapper, *command, *arguments)]
        settings = environment(OMP_NUM_THREADS=1, **variables, **entrant.variables)
        with open(folder / "printed", "w") as output:
            streams = {"stdout": output, "stderr": output, "stdin": subprocess.DEVNULL}
            jobs.append(subprocess.Popen(words, cwd=folder, env=settings, **streams))
        folders.append(folder)
    deadline = time.monotonic() + (seconds or float("inf"))
    while time.monotonic() < deadline and any(job.poll() is None for job in jobs):
        cores.reverse()
        for job, core in zip(jobs, cores):
            steer(job.pid, core)
        time.sleep(SWAP_SECONDS)
    for job, folder in zip(jobs, folders):
        require(job.poll() == (None if seconds else 0), (folder / "printed").read_text()[-2000:])
        job.send_signal(signal.SIGINT)
    for job in jobs:
        job.wait()
    return folders


def progress_of(folder):
    """The time at which each amount of work was done."""
    if (folder / "stopwatch.json").exists():
        return json.loads((folder / "stopwatch.json").read_text())["progress"]
    with open(folder / "run/results.csv") as file:
        return [(float(row["time"]), epoch) for epoch, row in enumerate(csv.DictReader(file))]


def slowdown_percent(plain, other):
    """Over the same work, in blocks."""
    runs = [progress_of(folder) for folder in (plain, other)]
    works = [[work for _, work in laps] for laps in runs]
    most = min(done[-1] for done in works)
    marks = [
        [laps[bisect.bisect_left(done, most * i // BLOCKS)][0] for i in range(BLOCKS + 1)]
        for laps, done in zip(runs, works)
    ]
    before, after = ([b - a for a, b in zip(times, times[1:])] for times in marks)
    return Estimate(100 * (a - b) * BLOCKS / sum(before) for a, b in zip(after, before))


def report_of(folder):
    return json.loads(run(COMMAND, "report", "--json", "recording", cwd=folder).stdout)


def race_for(bench, program, entrant, seconds):
    endless = LENGTHS.sub(r"\1\g<2>0000", source_of(program))
    for old, new in OTHER_ENDS.items():
        endless = endless.replace(old, new)
    plain, other = race(bench, program, endless, (Entrant(), entrant), seconds)
    return slowdown_percent(plain, other), other


def judge_program(bench, program, seconds):
    slowdown, folder = race_for(bench, program, Entrant((*RECORDED, "--")), seconds)
    report = report_of(folder)
    require(not report["capture"]["lost_events"], f"events were lost: {report['capture']}")
    (device,) = report["devices"]
    words = (
        f"{program.name}: {slowdown:.2f}% slower; it reports {report['capture']['overhead']:.2%}, "
        f"with {device['scaled_ns'] / device['window_ns']:.0%} of its time scaled"
    )
    return slowdown, at_most(slowdown, 1, words, "1% or less")


def judge_launch_bound(bench, seconds):
    slowdown, verdict = judge_program(bench, SMALL_OPERATORS, seconds)
    yield verdict
    profiled, _ = race_for(
        bench, SMALL_OPERATORS, Entrant(variables={"PROFILE": 1}), PROFILER_SECONDS
    )
    share = slowdown.mean / profiled.mean
    words = f"that is {share:.3f} of torch.profiler's {profiled:.0f}%"
    yield Verdict(words, "under 0.05", share < 0.05)


def judge_control(bench, seconds):
    slowdown, _ = race_for(bench, SMALL_OPERATORS, Entrant(), seconds)
    words = f"two unrecorded copies differ by {slowdown:.2f}%"
    yield Verdict(words, "under 1%, or the rest says little", abs(slowdown.mean) < 1)


def judge_short(bench, _):
    source = LENGTHS.sub(rf"\1 = {SHORT_STEPS}", source_of(SMALL_OPERATORS))
    errors, recorded = [], []
    for _ in range(SHORT_ROUNDS):
        folders = race(bench, SMALL_OPERATORS, source, (Entrant(), Entrant((*RECORDED, "--"))))
        laps = progress_of(folders[0])
        true_ns = 1e9 * (laps[-1][0] - laps[0][0]) / laps[-1][1]
        (device,) = report_of(folders[1])["devices"]
        require(not device["scaled_ns"], "a short job was not traced whole")
        errors.append(100 * (device["steady"]["unrecorded_step_ns"] / true_ns - 1))
        recorded.append(100 * (device["steady"]["step_ns"] / true_ns - 1))
    error = Estimate(errors)
    words = (
        f"a job of {true_ns * SHORT_STEPS / 1e9:.1f} s: the reported step is off by {error:.1f}%, "
        f"where the recorded one is {Estimate(recorded):.1f}% longer"
    )
    yield Verdict(words, "within 5%", abs(error.mean) <= 5)


def shares_of(report):
    """In points: phases of the wall time, and causes of the steady time without the profiler."""
    (device,) = report["devices"]
    wall = sum(phase["ns"] for phase in device["phases"])
    causes = dict(device["steady"]["causes"], busy=device["steady"]["busy_ns"])
    window = device["steady"]["window_ns"] - causes.pop("profiler", 0)
    shares = {f"cause {name}": 100 * ns / window for name, ns in causes.items()}
    return shares | {f"phase {it['kind']}": 100 * it["ns"] / wall for it in device["phases"]}


def judge_phases(bench, seconds):
    entrants = Entrant((*RECORDED, "--")), Entrant((*RECORDED, "--trace-all", "--"))
    epochs = max(round(2 * seconds / 6), 2)
    folders = race(bench, PHASED, source_of(PHASED), entrants, arguments=(epochs,))
    reports = [report_of(folder) for folder in folders]
    budget, whole = map(shares_of, reports)
    gaps = {name: budget.get(name, 0) - whole.get(name, 0) for name in {*budget, *whole}}
    for name, gap in sorted(gaps.items()):
        print(f"  {name:22}{whole.get(name, 0):6.1f} {gap:+5.1f}")
    for report in reports:
        (device,) = report["devices"]
        print(" ", [(it["kind"], round(it["ns"] / 1e9), it["count"]) for it in device["phases"]])
    firsts = [(it["findings"][0]["id"], it["findings"][0]["site"]["line"]) for it in reports]
    yield Verdict(f"the first findings are {firsts}", "the same", firsts[0] == firsts[1])
    worst = max(gaps, key=lambda name: abs(gaps[name]))
    words = f"the share that differs most is {worst}, by {gaps[worst]:+.1f} points"
    yield Verdict(words, "within 2", abs(gaps[worst]) <= 2)


def judge_real(program):
    return lambda bench, seconds: [judge_program(bench, program, seconds)[1]]


PARTS = {
    "control": judge_control,
    "launch_bound": judge_launch_bound,
    "short": judge_short,
    "phases": judge_phases,
    **{name: judge_real(program) for name, program in PROGRAMS.items()},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"all by default: {', '.join(PARTS)}")
    parser.add_argument("--seconds", type=int, default=300, help="of a race; phases takes twice")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="a folder for the recordings")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}")
    print("On the simulated GPU, with 95% intervals", flush=True)
    all_met = True
    with tempfile.TemporaryDirectory(prefix="gpuwhy-overhead-") as scratch:
        bench = Bench(Path(tempfile.mkdtemp(dir=options.keep or scratch)).resolve())
        for name in options.parts or PARTS:
            for figure, target, met in PARTS[name](bench, options.seconds):
                print(f"{'met' if met else 'MISSED':8}{figure} (target: {target})", flush=True)
                all_met &= met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
