"""Checks gpuwhy's diagnoses and predicted gains on the jobs in tests/jobs/.

Each job runs under `gpuwhy run`, and that first report is the diagnosis. In each round a faulty one
also runs without the profiler, as it is and with its fix, and times its own steps. The measured
speed-up is the ratio of those medians, and the predicted one the median of each round's report.
Two columns say how far to trust its error: `spread` is the range of the rounds' own speed-ups,
and `slowed` is how much longer the recorded run's steps were, through the profiler or noise.
The exit status is 1 if a target is missed or a job fails.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import math
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

sys.path.insert(1, str(Path(__file__).resolve().parents[1]))

from harness import BUILD, JOBS, WITH_SIM, environment
from planted import ALL_FAULTS, CORES, HEALTHY, SKIPPED, Planted, idle_findings

RUN_SECONDS, GRACE_SECONDS = 240, 5
RIGHT_SHARE, UNKNOWN_SHARE, MEDIAN_ERROR, WORST_ERROR = 0.95, 0.05, 0.05, 0.15
ROW = "{:21} {:36} {:36} {:>7} {:>9} {:>8} {:>6} {:>6} {:>6}  {}"


class Skipped(Exception):
    """This machine cannot run the job."""


class Failed(Exception):
    """The job or the profiler broke."""


class OutOfTime(Exception):
    """The deadline has passed, or the benchmark was interrupted."""


class Diagnosis(NamedTuple):
    cause: str
    detail: str | None
    file: str | None
    line: int | None

    def describe(self, script: str) -> str:
        place = "" if self.file == script else f" {self.file or '?'}"
        return f"{self.cause}{f'/{self.detail}' if self.detail else ''}{place}:{self.line or '?'}"


@dataclass
class Result:
    name: str
    script: str
    expected: Diagnosis | None
    outcome: str = "done"
    note: str = ""
    verdict: str | None = None
    found: Diagnosis | None = None
    idle_ns: int = 0
    unknown_ns: int = 0
    predictions: list[float] = field(default_factory=list)
    workers: int | None = None
    profiled_ms: list[float] = field(default_factory=list)
    before_ms: list[float] = field(default_factory=list)
    after_ms: list[float] = field(default_factory=list)

    @property
    def is_right(self) -> bool:
        verdict = "gpu_starved" if self.expected else "gpu_busy"
        return (self.verdict, self.found) == (verdict, self.expected)

    @property
    def predicted(self) -> float | None:
        return statistics.median(self.predictions) if self.predictions else None

    @property
    def measured(self) -> float | None:
        if not self.after_ms:
            return None
        return statistics.median(self.before_ms) / statistics.median(self.after_ms)

    @property
    def spread(self) -> float | None:
        rounds = [before / after for before, after in zip(self.before_ms, self.after_ms)]
        return (max(rounds) - min(rounds)) / statistics.median(rounds) if len(rounds) > 1 else None

    @property
    def error(self) -> float | None:
        return self.predicted / self.measured - 1 if self.predicted and self.measured else None

    @property
    def slowed(self) -> float | None:
        if not (self.profiled_ms and self.before_ms):
            return None
        return statistics.median(self.profiled_ms) / statistics.median(self.before_ms) - 1

    def row(self) -> str:
        mark = "WRONG" if self.verdict and not self.is_right else ""
        ending = f"{self.outcome}: {self.note}" if self.outcome != "done" else self.note
        return ROW.format(
            self.name,
            self.expected.describe(self.script) if self.expected else "nothing",
            self.found.describe(self.script) if self.found else self.verdict or "-",
            shown("{:.1%}", self.unknown_ns / self.idle_ns if self.idle_ns else None),
            shown("{:.2f}x", self.predicted),
            shown("{:.2f}x", self.measured),
            shown("{:+.0%}", self.error),
            shown("{:.0%}", self.spread),
            shown("{:+.0%}", self.slowed),
            f"{mark} {ending}".strip(),
        ).rstrip()

    def as_json(self) -> dict[str, Any]:
        derived = {"right": self.is_right, "measured": self.measured, "error": self.error}
        derived["predicted"] = self.predicted
        diagnoses = {"expected": self.expected, "found": self.found}
        named = {key: value and value._asdict() for key, value in diagnoses.items()}
        return {**asdict(self), **named, **derived}


class Total(NamedTuple):
    figure: str
    target: str
    met: bool


def shown(form: str, value: float | None) -> str:
    return "-" if value is None else form.format(value)


def end_group(child: subprocess.Popen[bytes]) -> None:
    """An interrupt first, so that the job removes its files and its cgroup."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(GRACE_SECONDS)
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.deadline = time.monotonic() + options.deadline
        self.interrupted = threading.Event()
        self.gpus: set[str] = set()
        self.launcher: list[str | Path] = [] if options.real_gpu else [WITH_SIM]
        self.variables = {"PYTHONDONTWRITEBYTECODE": "1"}
        if options.real_gpu and "LD_PRELOAD" in os.environ:
            # So that `with-sim accuracy.py --real-gpu` is a rehearsal.
            self.variables["LD_PRELOAD"] = os.environ["LD_PRELOAD"]
        self.python = sys.executable if options.real_gpu else "python"

    def check_time(self) -> None:
        if self.interrupted.is_set() or time.monotonic() > self.deadline:
            raise OutOfTime("the deadline passed")

    def run(self, command: Sequence[str | Path], variables: Mapping[str, str]) -> tuple[str, str]:
        """Output goes to files, since a pipe's reader would be part of what a job measures."""
        self.check_time()
        limit = time.monotonic() + RUN_SECONDS
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "stdout"), Path(folder, "stderr")
            with open(paths[0], "wb") as output, open(paths[1], "wb") as errors:
                child = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=environment(**self.variables, **variables),
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,
                )
            try:
                while child.poll() is None:
                    self.check_time()
                    if time.monotonic() > limit:
                        raise Failed(f"still running after {RUN_SECONDS} s")
                    time.sleep(0.1)
            finally:
                if child.poll() is None:
                    end_group(child)
            printed, complaints = (path.read_text(errors="replace") for path in paths)
        self.check_status(child.returncode, complaints)
        return printed, complaints

    def check_status(self, status: int, complaints: str) -> None:
        if status == 0:
            return
        reason = re.search(r"^skipped: (.*)", complaints, re.MULTILINE)
        if status == SKIPPED and reason:
            raise Skipped(reason[1])
        missing = re.search(r"^ModuleNotFoundError: (.*)", complaints, re.MULTILINE)
        if self.options.real_gpu and missing:
            raise Skipped(missing[1])
        errors = re.findall(r"^[\w.]+Error\b.*", complaints, re.MULTILINE)
        raise Failed(f"status {status}: {errors[-1] if errors else complaints[-200:]!r}")

    def step_ms(
        self, job: Sequence[str | Path], fault: Planted | None, under: Sequence[str | Path] = ()
    ) -> float:
        variables = fault.simulator if fault and not self.options.real_gpu else {}
        _, complaints = self.run([*self.launcher, *under, self.python, *job], variables)
        time_taken = re.search(r"^steady step: ([\d.]+) ms", complaints, re.MULTILINE)
        if not time_taken:
            raise Failed("the job gave no step time")
        return float(time_taken[1])

    def record(self, result: Result, job: Sequence[str | Path], fault: Planted | None) -> Any:
        gpuwhy = self.options.gpuwhy
        with tempfile.TemporaryDirectory() as folder:
            recording = Path(folder, "recording")
            try:
                under = [gpuwhy, "run", "-o", recording, "--"]
                result.profiled_ms.append(self.step_ms(job, fault, under))
                report = json.loads(self.run([gpuwhy, "report", "--json", recording], {})[0])
            finally:
                if self.options.keep and recording.exists():
                    shutil.rmtree(self.options.keep / result.name, ignore_errors=True)
                    shutil.copytree(recording, self.options.keep / result.name)
        predictions = [first["predicted_speedup"] for first in idle_findings(report)[:1]]
        result.predictions += filter(None, predictions)
        return report

    def diagnose(self, result: Result, job: Sequence[str | Path], fault: Planted | None) -> None:
        report = self.record(result, job, fault)
        result.verdict = report["verdict"]
        for device in report["devices"]:
            self.gpus.add(device["name"])
            period = device["steady"] or device
            result.idle_ns += period["idle_ns"]
            result.unknown_ns += period["causes"].get("unknown", 0)
        for first in idle_findings(report)[:1]:
            site = first["site"] or {}
            file = Path(site["file"]).name if site.get("file") else None
            result.found = Diagnosis(first["cause"], first["detail"], file, site.get("line"))
            result.workers = first.get("workers")

    def time_fix(self, result: Result, job: Sequence[str | Path], fault: Planted) -> None:
        if fault.cores > CORES:
            result.note = f"diagnosis only: the gain needs {fault.cores} cores"
            return
        fix = ["--fix"]
        if fault.workers:
            fix += ["--workers", str(result.workers or fault.workers)]
            result.note = f"workers: {fix[-1]}"
        for repeat in range(self.options.repeats):
            if repeat:
                self.record(result, job, fault)
            # Side by side, so that both meet the same spell of the machine.
            before, after = self.step_ms(job, fault), self.step_ms([*job, *fix], fault)
            result.before_ms.append(before)
            result.after_ms.append(after)

    def examine(self, name: str) -> Result:
        fault = ALL_FAULTS.get(name)
        script = fault.script if fault else HEALTHY[name]
        expected = Diagnosis(fault.cause, fault.detail, script, fault.line) if fault else None
        result = Result(name, script, expected)
        job = [JOBS / script, *(fault.arguments if fault else ())]
        try:
            self.diagnose(result, job, fault)
            if fault:
                self.time_fix(result, job, fault)
        except Skipped as reason:
            result.outcome, result.note = "skipped", str(reason)
        except Failed as reason:
            result.outcome, result.note = "failed", str(reason)
        except OutOfTime as reason:
            result.outcome, result.note = "unfinished", str(reason)
        return result


def diagnosis_totals(results: Sequence[Result]) -> Iterator[Total]:
    """A job that broke before it had a report counts as wrong."""
    judged = [result for result in results if result.verdict or result.outcome == "failed"]
    faulty = [result.is_right for result in judged if result.expected]
    healthy = [result.is_right for result in judged if not result.expected]
    if faulty:
        share = sum(faulty) / len(faulty)
        figure = f"cause, detail and line right on {sum(faulty)} of {len(faulty)} ({share:.0%})"
        yield Total(figure, f"{RIGHT_SHARE:.0%} or more", share >= RIGHT_SHARE)
    if healthy:
        figure = f"{sum(healthy)} of {len(healthy)} healthy jobs cleared"
        yield Total(figure, "all", all(healthy))
    idle_ns = sum(result.idle_ns for result in judged)
    if idle_ns:
        share = sum(result.unknown_ns for result in judged) / idle_ns
        figure = f"{share:.1%} of all steady idle time unknown"
        yield Total(figure, f"under {UNKNOWN_SHARE:.0%}", share < UNKNOWN_SHARE)


def prediction_totals(results: Sequence[Result]) -> Iterator[Total]:
    timed = [result for result in results if result.measured]
    errors = {result.name: abs(result.error) for result in timed if result.error is not None}
    if timed:
        figure = f"a prediction for {len(errors)} of {len(timed)} measured gains"
        yield Total(figure, "all", len(errors) == len(timed))
    if errors:
        median, worst = statistics.median(errors.values()), max(errors, key=errors.__getitem__)
        figure = f"prediction off by {median:.1%} at the median"
        yield Total(figure, f"{MEDIAN_ERROR:.0%} or less", median <= MEDIAN_ERROR)
        figure = f"prediction off by {errors[worst]:.1%} at worst, on {worst}"
        yield Total(figure, f"{WORST_ERROR:.0%} or less", errors[worst] <= WORST_ERROR)


def totals(results: Sequence[Result]) -> list[Total]:
    tried = [result.outcome == "done" for result in results if result.outcome != "skipped"]
    figure = f"{sum(tried)} of {len(tried)} jobs finished, and {len(results) - len(tried)} skipped"
    finished = Total(figure, "all", bool(tried) and all(tried))
    return [finished, *diagnosis_totals(results), *prediction_totals(results)]


def write_json(path: Path, bench: Bench, results: Sequence[Result]) -> None:
    summary = {
        "gpus": sorted(bench.gpus),
        "cores": CORES,
        "repeats": bench.options.repeats,
        "parallel": bench.options.parallel,
        "totals": [total._asdict() for total in totals(results)],
        "jobs": [result.as_json() for result in results],
    }
    path.write_text(json.dumps(summary, indent=1) + "\n")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="JOB", help="names or shell patterns; all by default")
    add("--list", action="store_true", help="print the names of the jobs")
    add("--real-gpu", action="store_true", help="use this Python, and no simulator")
    add("--build", type=Path, default=BUILD, metavar="DIR", help="holds gpuwhy or gpu-bundle/")
    add("--repeats", type=int, default=3, metavar="N", help="timed rounds (3); 0 only diagnoses")
    add("--deadline", type=float, default=math.inf, metavar="SECONDS", help="stop after this long")
    add("--json", type=Path, metavar="FILE", help="write the results here, after each job")
    add("--keep", type=Path, metavar="DIR", help="keep each recording as DIR/JOB, replacing it")
    add("--parallel", type=int, default=1, metavar="N", help="jobs at once, which skews the times")
    options = parser.parse_args()
    if options.repeats < 0 or options.parallel < 1 or not options.deadline > 0:
        parser.error("--parallel and --deadline must be positive, and --repeats not negative")
    names = [*ALL_FAULTS, *HEALTHY]
    for pattern in options.patterns:
        if not any(fnmatch(name, pattern) for name in names):
            parser.error(f"no job is called {pattern}; see --list")
    # In the patterns' order, so that those that matter most can come before a deadline.
    chosen = (name for glob in options.patterns or ["*"] for name in names if fnmatch(name, glob))
    options.names = list(dict.fromkeys(chosen))
    places = (options.build.resolve() / path for path in ("gpuwhy", "gpu-bundle/gpuwhy"))
    options.gpuwhy = max(filter(Path.is_file, places), key=os.path.getmtime, default=None)
    if not options.gpuwhy and not options.list:
        parser.error(f"{options.build} has no gpuwhy; run make")
    return options


def main() -> int:
    options = parse_options()
    if options.list:
        print("\n".join(options.names))
        return 0
    # As an exit, so that the running jobs are ended on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    bench = Bench(options)
    results = []
    figures = ("unknown", "predicted", "measured", "error", "spread", "slowed")
    print(ROW.format("job", "expected", "found", *figures, "").rstrip(), flush=True)
    with ThreadPoolExecutor(options.parallel) as pool:
        try:
            for result in pool.map(bench.examine, options.names):
                results.append(result)
                print(result.row(), flush=True)
                if options.json:
                    write_json(options.json, bench, results)
        finally:
            bench.interrupted.set()
    print(f"\nOn {', '.join(sorted(bench.gpus)) or 'no GPU'}, with {CORES} cores:")
    summary = totals(results)
    for total in summary:
        print(f"{'met' if total.met else 'MISSED':8}{total.figure} (target: {total.target})")
    return 0 if all(total.met for total in summary) else 1


if __name__ == "__main__":
    sys.exit(main())
