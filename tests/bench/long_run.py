"""Measures long recordings: whether events are lost, their size, and the time to report on them."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from capture_figures import Estimate, Verdict, require
from harness import COMMAND, JOBS, WITH_SIM, bytes_in, compile_program, environment, record

LAUNCHES = Path(__file__).resolve().parent / "programs/launches.c"
RATE = 200_000
# A hooked launch is three events: the hook's record, CUPTI's of the call, and the kernel.
EVENTS_PER_LAUNCH = 3
NO_LATENCY = {f"GPUSIM_{name}_US": 0 for name in ("LAUNCH", "CUPTI", "LATENCY")}
PYTORCH = ("python", JOBS / "tiny_kernels.py", "--steps")
CAP = 16_000_000


def record_launches(program, folder, events):
    launches = -(-events // EVENTS_PER_LAUNCH // 1000) * 1000
    recording = record(
        program,
        launches,
        RATE,
        cwd=folder,
        how="run",
        sim=True,
        timeout=3600,
        GPUSIM_KERNEL_US=1,
        **NO_LATENCY,
    )
    report = report_on(recording.path)[0]
    rate = float(recording.job.stdout)
    lost = report["capture"]["lost_events"] + launches - report["devices"][0]["kernels"]
    figure = f"{lost} events lost in {launches:,} launches at {rate:,.0f} a second"
    return recording.path, Verdict(figure, f"none at {RATE:,}", lost == 0 and rate > 0.99 * RATE)


def report_on(path):
    """The report, its wall time and its peak memory in megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([COMMAND, "report", "--json", path], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    require(status == 0, f"there is no report on {path}")
    return json.loads(output), time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def judge_reading(recordings, rounds):
    runs = {name: [] for name in recordings}
    for _ in range(rounds):
        for name, path in recordings.items():
            runs[name].append(report_on(path))
    for name, path in recordings.items():
        events = runs[name][0][0]["capture"]["events"]
        about = f"{name}, {events / 1e6:.1f} million events"
        size = bytes_in(path) / events
        speed = Estimate(events / seconds / 1e6 for _, seconds, _ in runs[name])
        memory = max(megabytes for *_, megabytes in runs[name])
        yield Verdict(f"{about}: {size:.1f} bytes each", "8 or less", size <= 8)
        yield Verdict(f"{about}: {speed:.1f} million a second", "5 or more", speed.mean >= 5)
        yield Verdict(f"{about}: {memory:.0f} MB to report", "256 or less", memory <= 256)


def children_of(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return []


def footprint(pid):
    """Its CPU seconds with those of children that have ended, and its and its children's memory."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    kilobytes = 0
    for process in (pid, *children_of(pid)):
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{process}/status").read_text()
            # The child's view of libraries and rings is its parent's too.
            field = "VmRSS:" if process == pid else "RssAnon:"
            kilobytes += int(status.split(field)[1].split()[0])
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), kilobytes * 1024 / 1e6


def judge_cap(folder, seconds):
    """From the first fold on, every event is also analysed once, by the collector's child."""
    path = folder / "recording"
    command = [WITH_SIM, COMMAND, "run", "-o", path, "--max-disk", CAP, "--", *PYTORCH, 10**9]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    readings = []
    with subprocess.Popen(map(str, command), env=environment(GPUSIM_KERNEL_US=3), **quiet) as job:
        try:
            while not list(path.glob("*/part-*")) or list(path.glob("*/part-000001*")):
                require(job.poll() is None, "the job ended before it reached the cap")
                time.sleep(0.5)
            (collector,) = (
                pid
                for pid in children_of(job.pid)
                if "collect" in Path(f"/proc/{pid}/comm").read_text()
            )
            while not readings or readings[-1][0] < readings[0][0] + seconds:
                readings.append((time.monotonic(), *footprint(collector), bytes_in(path)))
                time.sleep(0.02)
        finally:
            job.terminate()
    capture = report_on(path)[0]["capture"]
    require(not capture["unseen"] and not capture["lost_events"], f"events were lost: {capture}")
    times, cpu, memory, sizes = zip(*readings)
    share = 100 * (cpu[-1] - cpu[0]) / (times[-1] - times[0])
    about = "launch-bound PyTorch past a cap of 16 MB"
    yield Verdict(f"{about}: {max(sizes) / 1e6:.1f} MB on disk", "the cap", max(sizes) <= CAP)
    yield Verdict(f"{about}: the collector takes {share:.1f}% of a core", "5 or less", share <= 5)
    yield Verdict(
        f"{about}: it and its child take {max(memory):.0f} MB", "100 or less", max(memory) <= 100
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[10, 100], help="of events")
    parser.add_argument("--rounds", type=int, default=3, help="2 or more")
    options = parser.parse_args()
    print(
        "These figures are from the simulated GPU; speeds are means with 95% intervals.", flush=True
    )
    verdicts = []
    with tempfile.TemporaryDirectory() as scratch:

        def new_folder():
            return Path(tempfile.mkdtemp(dir=scratch))

        program = compile_program(LAUNCHES, new_folder() / "launches", cuda=True)
        recordings = {}
        for millions in options.millions:
            path, verdict = record_launches(program, new_folder(), millions * 10**6)
            recordings[f"C program {len(recordings) + 1}"] = path
            verdicts.append(verdict)
        pytorch = record(
            *PYTORCH, 4000, cwd=new_folder(), how="run", sim=True, timeout=3600, GPUSIM_KERNEL_US=3
        )
        verdicts += judge_reading({**recordings, "PyTorch": pytorch.path}, options.rounds)
        verdicts += judge_cap(new_folder(), 45)
    for figure, target, met in verdicts:
        print(f"{'met' if met else 'MISSED':8}{figure} (target: {target})")
    return 0 if all(verdict.met for verdict in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
