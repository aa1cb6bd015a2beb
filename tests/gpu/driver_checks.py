"""Questions about the driver and CUPTI, asked without a framework."""

import json
import signal

from schedule import Unsettled
from trial import check_capture, only_device, python

# CUPTI interpolates device times onto the host's clock, so they may stray a little.
CLOCK_SLACK_NS = 1_000_000
OTHER_CLOCK_NS = 60_000_000_000
BUSY_TOLERANCE = 0.02
KILL_LOSS_LIMIT_NS = 1_500_000_000
# Several times the cost of a launch itself: beyond this, recording would distort most jobs.
ADDED_COST_LIMIT_NS = 20_000


def scenario(*words):
    return python("driver_calls.py", *words)


def injection(trial):
    """No hook sees this program's calls, so a late start cannot stand in for injection."""
    probe = trial.binaries / "gpu-probe.so"
    exported = trial.probe("exported", scenario("survey"), CUDA_INJECTION64_PATH=probe)
    by_constructor = trial.probe("constructor", scenario("survey"))
    works_exported = "injected" in exported.facts
    honoured = "injected" in by_constructor.facts
    trial.note(honoured_when_exported=works_exported, honoured_from_constructor=honoured)
    assert honoured, "no: only when exported" if works_exported else "no: not even when exported"

    job = trial.record_bare("gpuwhy", scenario("bracketed"), "preload")
    recorded = only_device(trial.report(job))["kernels"]
    assert recorded == job.facts["kernels"], f"yes, but gpuwhy recorded {recorded} kernels"
    return f"yes: the probe was called, and gpuwhy recorded all {recorded} kernels"


def timestamp_callback(trial):
    """Asks the probe, because gpuwhy would quietly convert times from CUPTI's default clock."""
    facts = trial.probe_tracing("probe", scenario("bracketed")).facts
    trial.note(**facts)
    assert facts.get("tracing_status") == 0, f"tracing did not start: {facts.get('tracing_status')}"
    assert facts["clock_status"] == 0, f"no: registering gave error {facts['clock_status']}"
    kernels, calls = facts["probe_kernels"], facts["probe_calls"]
    assert kernels["count"] == facts["kernels"], f"the probe got {kernels['count']} kernels"
    margins = {
        "launch_to_first_start_ns": kernels["first_start_ns"] - facts["before_ns"],
        "last_end_to_sync_return_ns": facts["after_ns"] - kernels["last_end_ns"],
    }
    trial.note(**margins)
    assert min(margins.values()) > -CLOCK_SLACK_NS, f"no: kernels are off its clock: {margins}"
    call_error = abs(calls["last_end_ns"] - facts["after_ns"])
    assert call_error < OTHER_CLOCK_NS, "no: kernels are on its clock, but API calls are not"
    return "yes: kernels and API calls are on the callback's clock"


def busy_time(trial):
    """The kernels time themselves on the GPU's own clock, which is the truth to compare with."""
    job = trial.record_bare("job", scenario("bracketed"))
    report = trial.report(job)
    check_capture(report)
    device = only_device(report)
    error = device["busy_ns"] / job.facts["busy_ns"] - 1
    trial.note(true_busy_ns=job.facts["busy_ns"], relative_error=error)
    assert device["kernels"] == job.facts["kernels"], f"{device['kernels']} kernels were recorded"
    assert abs(error) < BUSY_TOLERANCE, f"busy time is off by {error:+.2%}"
    return f"within {abs(error):.3%} of what the kernels were told to take"


def selftest(trial):
    command = (trial.binaries / "gpuwhy", "selftest", "--json")
    cupti = trial.machine["cupti"]
    job = trial.run("selftest", command, status=None, GPUWHY_CUPTI=cupti, TMPDIR=trial.folder)
    assert job.status in (0, 1), f"it ended with status {job.status}"
    results = json.loads((job.folder / "stdout.txt").read_text())
    trial.note(**results)
    checks = results["checks"].items()
    failed = [f"{name}: {each['detail']}" for name, each in checks if each["outcome"] == "failed"]
    assert results["passed"] and job.status == 0, f"no: {failed}"
    cost = results["launch_ns"]
    return f"it passes; a launch takes {cost['bare']} ns, and {cost['recorded']} while recorded"


def exit_flush(trial):
    counts = {}
    for ending in ("exit", "_exit", "exit-while-busy"):
        job = trial.record_bare(ending, scenario("end_by", ending))
        report = trial.report(job)
        counts[ending] = (only_device(report)["kernels"], job.facts["kernels"])
        trial.note(recorded_and_finished=counts)
    for ending, (recorded, finished) in counts.items():
        # Of kernels still queued at exit, any number may be recorded.
        enough = recorded >= finished if ending == "exit-while-busy" else recorded == finished
        assert enough, f"no: {recorded} of {finished} kernels after {ending}"
    return "yes: every finished kernel, after exit, _exit and exit with work queued"


def sigkill(trial):
    job = trial.record_bare("job", scenario("killed"), status=-signal.SIGKILL)
    report = trial.report(job)
    missing = job.facts["kernels"] - only_device(report)["kernels"]
    lost_ns = missing * job.facts["kernel_ns"]
    trial.note(kernels_run=job.facts["kernels"], kernels_missing=missing, lost_ns=lost_ns)
    assert not report["capture"]["complete"], "the report does not say that the job was killed"
    assert 0 <= lost_ns <= KILL_LOSS_LIMIT_NS, f"no: the last {lost_ns / 1e9:.2f} s are missing"
    return f"yes: only the last {lost_ns / 1e9:.2f} s are missing"


def identities(devices):
    return sorted((device["index"], device["uuid"], device["kernels"]) for device in devices)


def device_ids(trial):
    """By UUID, which stays within the GPUs that the caller was given."""
    uuids = [gpu["uuid"] for gpu in trial.machine["gpus"]]
    settings = {"unchanged": [], "last": uuids[-1:]}
    if len(uuids) > 1:
        settings["reversed"] = uuids[::-1][:2]
    wrong = []
    for label, visible in settings.items():
        command = scenario("every_device")
        job = trial.record_bare(label, command, CUDA_VISIBLE_DEVICES=",".join(visible))
        trial.note(**{f"truth_{label}": job.facts["devices"]})
        if identities(trial.report(job)["devices"]) != identities(job.facts["devices"]):
            wrong.append(label)
    assert not wrong, f"no: ordinals, UUIDs or kernel counts differ for {wrong}"
    if len(uuids) == 1:
        raise Unsettled("right for this GPU, but it takes two to hide or reorder one")
    return "yes: with GPUs hidden and reordered"


def launch_cost(trial):
    command = scenario("launch_cost")
    bare = trial.run("bare", command).facts["launch_ns"]
    probed = trial.probe_tracing("probe", command).facts
    job = trial.record_bare("gpuwhy", command)
    by_cupti, by_gpuwhy = probed["launch_ns"] - bare, job.facts["launch_ns"] - bare
    trial.note(bare_launch_ns=bare, added_by_cupti_ns=by_cupti, added_by_gpuwhy_ns=by_gpuwhy)
    counts = (probed["probe_kernels"]["count"], only_device(trial.report(job))["kernels"])
    assert set(counts) == {job.facts["kernels"]}, f"the probe and gpuwhy got {counts} kernels"
    answer = f"a launch takes {bare} ns; CUPTI adds {by_cupti}, and gpuwhy {by_gpuwhy} in all"
    assert by_gpuwhy < ADDED_COST_LIMIT_NS, answer
    return answer
