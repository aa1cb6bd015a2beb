"""Questions about tracing in windows: what CUPTI costs while off, and whether switching harms."""

import statistics

from driver_checks import scenario
from job_checks import check_framework_ran, framework_settings
from trial import kernels_named, only_device, python

ROUNDS = 3
FIRST_WINDOW_ONLY = "100ms/1000h"
SWITCHING = "100ms/200ms"
SWITCHING_SECONDS = 25
# A loaded host delays the switches, and so merges some of the 125 windows.
WINDOWS_MIN = 50
SHORT_SECONDS, BUDGET_SECONDS = 3, 24
BETWEEN_WINDOWS_US = 50_000


def cupti_off_cost(trial):
    """No hook sees this program's calls, so all that is added between windows is CUPTI's."""
    command = scenario("launch_cost", 1)
    bare, between = [], []
    for turn in range(ROUNDS):
        bare.append(trial.run(f"bare{turn}", command).facts["launch_ns"])
        job = trial.record_bare(f"off{turn}", command, GPUWHY_DEVICE_WINDOWS=FIRST_WINDOW_ONLY)
        between.append(job.facts["launch_ns"])
    added = statistics.median(after - before for before, after in zip(bare, between))
    trial.note(bare_launch_ns=bare, between_windows_ns=between, added_ns=added)
    traced = len(kernels_named(trial.events(job), ""))
    assert traced < job.facts["kernels"] / 2, f"tracing stayed on for {traced} kernels"
    return f"a launch takes {statistics.median(bare)} ns, and CUPTI adds {added} while it is off"


def budget(trial):
    """The times are figures to read, since one pair of runs cannot settle a percent."""
    settings = framework_settings()
    bare = trial.run("bare", python("launch_bound.py", SHORT_SECONDS), status=None, **settings)
    check_framework_ran(bare)
    short = trial.record("short", python("launch_bound.py", SHORT_SECONDS), **settings)
    long = trial.record("long", python("launch_bound.py", BUDGET_SECONDS), **settings)
    probed, compared = (only_device(trial.report(job))["steady"] for job in (short, long))
    assert probed["unrecorded_step_ns"], "no: the probe did not measure the cost of a launch"
    assert compared["scaled_ns"], "no: tracing never backed off"
    steps = long.facts["steps"]
    assert abs(compared["steps_seen"] - steps) <= steps / 100, (
        f"no: it missed some of {steps} steps"
    )
    steps_ns = {
        "traced": short.facts["step_ns"],
        "between_windows": long.facts["step_ns"],
        "reported_by_probe": probed["unrecorded_step_ns"],
        "reported_by_windows": compared["unrecorded_step_ns"],
    }
    ratios = {name: ns / bare.facts["step_ns"] for name, ns in steps_ns.items()}
    trial.note(bare_step_ns=bare.facts["step_ns"], **ratios)
    return "over the bare step: " + ", ".join(f"{name} {it:.3f}" for name, it in ratios.items())


def switching(way, trial):
    command = python("checked_loop.py", way, SWITCHING_SECONDS)
    settings = framework_settings(GPUWHY_DEVICE_WINDOWS=SWITCHING)
    job = trial.record("job", command, "preload", status=None, **settings)
    check_framework_ran(job)
    report = trial.report(job)
    kernels = kernels_named(trial.events(job), "")
    windows = sum(b["ts"] - a["ts"] > BETWEEN_WINDOWS_US for a, b in zip(kernels, kernels[1:]))
    # Before 13.1 Update 1, a graph's work may lose its launch in all but the first window.
    unmatched = sum("line" not in kernel["args"] for kernel in kernels) / max(len(kernels), 1)
    trial.note(**job.facts, windows=windows, share_of_kernels_with_no_line=unmatched)
    assert not job.facts["wrong_results"], f"no: {job.facts['wrong_results']} results changed"
    assert not report["capture"]["lost_events"], f"no: {report['capture']['lost_events']} were lost"
    assert windows >= WINDOWS_MIN, f"no: only {windows} windows have kernels"
    assert only_device(report)["steady"], "no: the windows have no steps"
    return f"yes: {job.facts['steps']} steps gave one result, over {windows} windows"
