"""What recording costs a PyTorch job, and what the collector takes meanwhile."""

import contextlib
import functools
import json
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from capture_figures import Estimate, Verdict, at_most, ratio, require, rotated
from harness import COMMAND, WITH_SIM, environment, run

TRAINING = Path(__file__).resolve().parent / "programs/training.py"
# Launches spin for no set time, which could hide work done inside them, and kernels keep up.
SETTINGS = {"GPUSIM_CUPTI_US": 0, "GPUSIM_LAUNCH_US": 0, "GPUSIM_KERNEL_US": 1}
SETTINGS["GPUWHY_TRACE_ALL"] = 1
# Enough to go once round the library's rings. Until then each new page of them costs a fault, and
# the collector's memory has not reached its peak.
WARM_UP_BURSTS = 70
BURST_LAUNCHES = 5000
BURST_PAUSE_SECONDS = 0.02
WARM_UP_STEPS = 200
LAUNCH_BOUND_TURNS = 120
LAUNCH_BOUND_STEPS = 20
GPU_BOUND_TURNS = 8
GPU_BOUND_STEPS = 5
# CUPTI's records are decoded in batches, and the last batch must be counted.
SETTLING_SECONDS = 0.3
COLLECTOR_SECONDS = 2
# The collector's pace, and whether the job is traced in windows, have settled by then.
COLLECTOR_SETTLING_SECONDS = 60
COLLECTOR_KINDS = {
    "launch_bound": "a launch-bound job",
    "with_decoding_workers": "a job with 4 workers that take 1 ms over a file",
    "with_workers": "a job with 4 workers that read tiny files",
}


class Job:
    """training.py, alone or under `gpuwhy run`."""

    def __init__(self, *options, recorded=False, settings=SETTINGS):
        self.folder = tempfile.TemporaryDirectory()
        self.errors = Path(self.folder.name, "errors")
        self.recorded = recorded
        self.steps = Counter()
        prefix = [COMMAND, "run", "-o", "recording", "--"] if recorded else []
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [WITH_SIM, *prefix, "python", "-B", TRAINING, *options],
                cwd=self.folder.name,
                env=environment(**settings),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self.folder:
            self.process.communicate()
            if not failure:
                require(self.process.returncode == 0, self.errors.read_text())
                if self.recorded:
                    self.check_recording()

    def train(self, kind, steps):
        """The wall time of the steps, and the job's CPU time so far."""
        print(kind, steps, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().split()
        if not answer:
            require(False, self.errors.read_text())
        self.steps[kind] += steps
        return tuple(map(int, answer))

    def warm_up(self, kind):
        for _ in range(WARM_UP_BURSTS if self.recorded else 0):
            self.train("bare_launch", BURST_LAUNCHES)
            time.sleep(BURST_PAUSE_SECONDS)
        self.train(kind, WARM_UP_STEPS)

    def check_recording(self):
        report = json.loads(
            run(COMMAND, "report", "--json", "recording", cwd=self.folder.name).stdout
        )
        require(report["capture"]["lost_events"] == 0, f"events were lost: {report['capture']}")
        (device,) = report["devices"]
        seen = device["steady"]["steps_seen"]
        made = max(self.steps[kind] for kind in COLLECTOR_KINDS)
        require(device["kernels"] > self.steps["bare_launch"] + made, "kernels are missing")
        require(seen >= 0.995 * made, f"{seen} of {made} steps were recorded")
        require(device["busy_ns"] >= self.steps["gpu_bound"] * 20e6, "long kernels are missing")

    @functools.cached_property
    def collector(self):
        """Its folder in /proc. `gpuwhy run` itself only passes signals on."""
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                _, name, _, parent = stat.read_text().split()[:4]
                if (name, parent) == ("(gpuwhy-collect)", str(self.process.pid)):
                    return stat.parent
        return require(False, "there is no collector")

    def collector_cpu_ns(self):
        threads = (self.collector / "task").glob("*/schedstat")
        return sum(int(counts.read_text().split()[0]) for counts in threads)

    def collector_peak_megabytes(self):
        status = (self.collector / "status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def cpu_per_step(jobs):
    """In microseconds. Totals rather than medians, since some of the cost comes in batches."""

    def settled_cpu():
        time.sleep(SETTLING_SECONDS)
        return {name: job.train("launch_bound", 0)[1] for name, job in jobs.items()}

    before = settled_cpu()
    for turn in range(LAUNCH_BOUND_TURNS):
        for job in rotated(jobs.values(), turn):
            job.train("launch_bound", LAUNCH_BOUND_STEPS)
    steps = LAUNCH_BOUND_TURNS * LAUNCH_BOUND_STEPS
    return {name: (cpu - before[name]) / steps / 1000 for name, cpu in settled_cpu().items()}


def slowdown_percent(plain, recorded):
    wall = Counter()
    for turn in range(GPU_BOUND_TURNS):
        for job in rotated((plain, recorded), turn):
            wall[job] += job.train("gpu_bound", GPU_BOUND_STEPS)[0]
    return 100 * (wall[recorded] / wall[plain] - 1)


def judge_steps(rounds):
    """Each round has new processes, since where its memory falls makes one faster than another."""
    cpu, slowdowns = defaultdict(list), []
    for _ in range(rounds):
        with Job() as plain, Job(recorded=True) as recorded, Job("--profile") as profiled:
            jobs = {"alone": plain, "gpuwhy": recorded, "torch.profiler": profiled}
            for job in jobs.values():
                job.warm_up("launch_bound")
            for name, microseconds in cpu_per_step(jobs).items():
                cpu[name].append(microseconds)
            slowdowns.append(slowdown_percent(plain, recorded))
    alone = cpu.pop("alone")
    added = {name: [a - b for a, b in zip(totals, alone)] for name, totals in cpu.items()}
    print(f"CPU in a launch-bound PyTorch step, {rounds} rounds: {Estimate(alone):.0f} µs")
    for name, microseconds in added.items():
        print(f"  {name} adds {Estimate(microseconds):.1f} µs")
    share = ratio(added["gpuwhy"], added["torch.profiler"])
    words = f"a launch-bound step: {share:.3f} of the CPU that torch.profiler adds"
    yield at_most(share, 0.1, words, "0.1 or less")
    slowdown = Estimate(slowdowns)
    yield at_most(slowdown, 0.5, f"GPU-bound 20 ms steps: {slowdown:.2f}% slower", "0.5% or less")


def collector_percent(job, kind, seconds=COLLECTOR_SECONDS):
    start, cpu = time.monotonic_ns(), job.collector_cpu_ns()
    while time.monotonic_ns() - start < seconds * 1e9:
        job.train(kind, 50)
    return 100 * (job.collector_cpu_ns() - cpu) / (time.monotonic_ns() - start)


def judge_collector(rounds):
    for kind, title in COLLECTOR_KINDS.items():
        with Job(recorded=True, settings={}) as job:
            job.train(kind, 1)
            early = collector_percent(job, kind, COLLECTOR_SETTLING_SECONDS)
            share = Estimate(collector_percent(job, kind) for _ in range(rounds))
            megabytes = job.collector_peak_megabytes()
        words = f"the collector of {title}: {share:.1f}% of a core, after {early:.1f}% at first"
        yield at_most(share, 2, words, "2% or less")
        words = f"the collector of {title}: {megabytes:.0f} MB at its peak, rings included"
        yield Verdict(words, "100 MB or less", megabytes <= 100)
