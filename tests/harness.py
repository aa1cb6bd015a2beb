"""Runs the product as a user would, and reads what comes out."""

import contextlib
import json
import os
import subprocess
import time
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
LIBRARY = BUILD / "libgpuwhy.so"
COMMAND = BUILD / "gpuwhy"
# The same command under ASan and UBSan, which conftest.py keeps up to date.
CHECKED_COMMAND = BUILD / "sanitized/gpuwhy"
WITH_SIM = ROOT / "scripts/with-sim"
JOBS = ROOT / "tests/jobs"
PROGRAMS = ROOT / "tests/e2e/programs"

Operation = namedtuple("Operation", "pid device kind start end bytes name")


def environment(**variables):
    """This process's environment, less whatever would steer gpuwhy, CUDA or Python's buffering."""
    steering = ("GPUSIM_", "GPUWHY_OUTPUT", "GPUWHY_SESSION", "GPUWHY_CUPTI", "LD_PRELOAD")
    steering += ("CUDA_INJECTION", "PYTHONUNBUFFERED", "RANK", "SLURM_", "PMIX_NAMESPACE")
    steering += ("OMPI_COMM_WORLD_", "GPUWHY_MAX_", "GPUWHY_DEVICE_WINDOWS", "GPUWHY_TRACE_ALL")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return {**kept, **{name: str(value) for name, value in variables.items()}}


def run(*command, cwd, status=0, timeout=180, input=None, **variables):
    """Runs a command with extra variables and checks its exit status, unless that is None."""
    result = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=environment(**variables),
        input=input or "",
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
    )
    assert status in (None, result.returncode), (result.returncode, result.stderr[-4000:])
    return result


def gpuwhy(*arguments, cwd=ROOT, status=0, **variables):
    """For the commands that read recordings. A sanitizer's complaint fails the status check."""
    variables.update(ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99")
    return run(CHECKED_COMMAND, *arguments, cwd=cwd, status=status, **variables)


class Recording:
    def __init__(self, path, job):
        self.path = path
        self.job = job

    def report(self):
        report = json.loads(gpuwhy("report", "--json", self.path).stdout)
        for device in report["devices"]:
            for period in filter(None, (device, device["steady"])):
                assert sum(period["causes"].values()) == period["idle_ns"]
                assert period["busy_ns"] + period["idle_ns"] == period["window_ns"]
            assert all(0 <= phase["busy_ns"] <= phase["ns"] for phase in device["phases"])
        return report

    def text(self):
        return gpuwhy("report", "--verbose", self.path).stdout

    def brief_text(self):
        return gpuwhy("report", self.path).stdout

    def events(self, *options):
        """The export's trace events. Decoding them strictly also checks that they are UTF-8."""
        output = gpuwhy("export", "-o", "-", *options, self.path).stdout
        return json.loads(output.encode("utf-8"))["traceEvents"]

    def slices(self, *options):
        return [event for event in self.events(*options) if event["ph"] == "X"]


def record(*command, cwd, how="preload", sim=False, status=0, **variables):
    """Records a command into `cwd`/recording, by plain LD_PRELOAD or by `gpuwhy run`."""
    path = Path(cwd, "recording")
    if how == "run":
        command = (COMMAND, "run", "-o", path, "--", *command)
    else:
        variables.update(LD_PRELOAD=LIBRARY, GPUWHY_OUTPUT=path)
    if sim:
        command = (WITH_SIM, *command)
    return Recording(path, run(*command, cwd=cwd, status=status, **variables))


def compile_program(source, output, *flags, cuda=False):
    """Builds a C program with debug information; with `cuda`, against the simulated GPU."""
    if cuda:
        headers = run(ROOT / "scripts/cuda-headers", cwd=ROOT).stdout.strip()
        flags += ("-isystem", headers, "-rdynamic", f"-L{BUILD}/sim", "-Wl,--as-needed")
        flags += ("-lcudart", "-lcuda")
    compiler = ("cc", "-std=c11", "-D_GNU_SOURCE", "-O2", "-g", "-Wall", "-Wextra", "-Werror")
    run(*compiler, source, "-o", output, *flags, "-pthread", "-ldl", cwd=ROOT)
    return output


def marked_line(source, marker):
    """The number of the one line of a source file that ends with a comment holding `marker`."""
    lines = Path(source).read_text().splitlines()
    endings = (f"# {marker}", f"/* {marker} */")
    (number,) = (index + 1 for index, line in enumerate(lines) if line.endswith(endings))
    return number


def read_sim_log(path):
    lines = path.read_text().splitlines() if path.exists() else []
    rows = (line.split(" ", 6) for line in lines)
    return [Operation(int(r[0]), int(r[1]), r[2], *map(int, r[3:6]), r[6]) for r in rows]


def bytes_in(folder):
    """The size of a recording, whose collector may be deleting parts meanwhile."""
    total = 0
    for file in folder.glob("*/*"):
        with contextlib.suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


def eventually(condition, patience=60, pause=0.01):
    """Waits for `condition` to return something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result


def union_length(spans):
    total = reached = 0
    for start, end in sorted(spans):
        total += max(0, end - max(start, reached))
        reached = max(reached, end)
    return total


def largest_cause(report):
    (device,) = report["devices"]
    causes = device["steady"]["causes"]
    return max(causes, key=causes.get)
