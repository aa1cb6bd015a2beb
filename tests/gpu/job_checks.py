"""Whole jobs with a known fault, or none, and what their reports must say."""

import os
import sys
from pathlib import Path

import planted
from harness import JOBS, ROOT, largest_cause, marked_line
from schedule import Skipped
from trial import PROGRAMS, check_capture, kernels_named, only_device, python

CANNOT_USE_GPU = 77


def steady_state(report):
    check_capture(report)
    steady = only_device(report)["steady"]
    assert steady, "no steps were found"
    return steady


def summarise(report):
    steady = steady_state(report)
    idle = f"{steady['idle_ns'] / steady['window_ns']:.0%} idle in {steady['steps']} steps"
    if report["verdict"] != "gpu_starved":
        return f"{report['verdict']}, {idle}"
    first = report["findings"][0]
    return f"{first['cause']} at {Path(first['site']['file']).name}:{first['site']['line']}, {idle}"


def check_logging_at_marker(report, source):
    steady_state(report)
    assert report["verdict"] == "gpu_starved"
    assert largest_cause(report) == "logging", f"the largest cause is {largest_cause(report)}"
    first = report["findings"][0]
    assert first["cause"] == "logging" and first["site"], f"the first finding is {first}"
    site = (Path(first["site"]["file"]).name, first["site"]["line"])
    assert site == (source.name, marked_line(source, "planted")), f"the blame fell on {site}"


def planted_fault(fault, how, trial):
    command = (sys.executable, JOBS / fault.script, *fault.arguments)
    report = trial.report(trial.record("job", command, how))
    steady_state(report)
    planted.check_fault(report, fault)
    return summarise(report)


def healthy(how, trial):
    report = trial.report(trial.record("job", (sys.executable, JOBS / "healthy.py"), how))
    steady_state(report)
    planted.check_healthy(report)
    return summarise(report)


def c_program(how, trial):
    # The bundle's own search path does not reach what libunwind needs.
    folders = filter(None, (os.environ.get("LD_LIBRARY_PATH"), str(trial.binaries / "lib")))
    command = (trial.binaries / "demo",)
    report = trial.report(trial.record_bare("job", command, how, LD_LIBRARY_PATH=":".join(folders)))
    check_logging_at_marker(report, ROOT / "examples/demo.c")
    assert report["findings"][0]["site"]["function"], "the finding names no function"
    return summarise(report)


def framework_settings(**others):
    return dict(others, XLA_PYTHON_CLIENT_PREALLOCATE="false", TORCHINDUCTOR_COMPILE_THREADS=1)


def check_framework_ran(job):
    if job.status == CANNOT_USE_GPU:
        raise Skipped("the installed build of the framework cannot use this GPU")
    assert job.status == 0, f"the job ended with status {job.status}"


def record_logging_loop(trial, label, way, **variables):
    command = python("logging_loop.py", way)
    job = trial.record(label, command, "preload", status=None, **framework_settings(**variables))
    check_framework_ran(job)
    return job, trial.report(job)


def check_full_report(job, report):
    check_logging_at_marker(report, PROGRAMS / "logging_loop.py")
    found, made = steady_state(report)["steps"], job.facts["steps"]
    assert made * 0.75 <= found <= made, f"{found} steps were found, of {made}"


def full_report(way, trial):
    job, report = record_logging_loop(trial, "job", way)
    if report["capture"]["device_times"] != "measured" and trial.machine["cupti"]:
        # Still a failure, but one that says whether finding CUPTI is all that is wrong.
        cupti = trial.machine["cupti"]
        check_full_report(*record_logging_loop(trial, "told", way, GPUWHY_CUPTI=cupti))
        raise AssertionError("the report is full only with GPUWHY_CUPTI set")
    check_full_report(job, report)
    return f"yes: {summarise(report)}"


def cuda_graphs(trial):
    job, report = record_logging_loop(trial, "job", "cuda_graph")
    # One ran before the capture.
    replayed = len(kernels_named(trial.events(job), "spin_kernel")) - 1
    trial.note(replays=job.facts["steps"], replays_recorded=replayed)
    assert replayed == job.facts["steps"], f"{replayed} replays were recorded"
    check_full_report(job, report)
    return f"yes: {summarise(report)}"
