"""Real PyTorch on the simulated GPU."""

import pytest
from harness import JOBS, marked_line, read_sim_log, record
from planted import (
    ALL_FAULTS,
    FAULTS,
    HEALTHY,
    SKIPPED,
    check_against_simulator,
    check_fault,
    check_healthy,
)

pytestmark = [pytest.mark.frameworks, pytest.mark.alone]


def record_job(folder, script, *arguments, how="preload", **variables):
    command = ("python", JOBS / script, *arguments)
    variables.update(GPUSIM_LOG="truth")
    recording = record(*command, cwd=folder, how=how, sim=True, status=None, **variables)
    if recording.job.returncode == SKIPPED:
        pytest.skip(recording.job.stderr.partition("skipped: ")[2].splitlines()[0])
    assert recording.job.returncode == 0, recording.job.stderr[-4000:]
    report = recording.report()
    assert report["capture"]["complete"]
    assert report["capture"]["simulated"]
    check_against_simulator(report, read_sim_log(folder / "truth"))
    return recording, report


def alternating_ways(names):
    """Starting PyTorch takes most of the time, so each job is recorded in one way only."""
    return [(name, ("run", "preload")[index % 2]) for index, name in enumerate(names)]


@pytest.mark.parametrize("name, how", alternating_ways(ALL_FAULTS))
def test_planted_fault_is_named_at_its_line(tmp_path, name, how):
    fault = ALL_FAULTS[name]
    arguments = [*fault.arguments, *(["--steps", 25] if name in FAULTS else [])]
    _, report = record_job(tmp_path, fault.script, *arguments, how=how, **fault.simulator)
    check_fault(report, fault)
    if name in FAULTS:
        assert report["devices"][0]["steady"]["basis"] == "optimizer"
        assert 16 <= report["devices"][0]["steady"]["steps"] <= 24


@pytest.mark.parametrize(
    "name, how", alternating_ways(name for name in HEALTHY if name != "healthy")
)
def test_healthy_job_gets_no_idle_finding(tmp_path, name, how):
    _, report = record_job(tmp_path, HEALTHY[name], how=how)
    assert report["devices"][0]["steady"]
    check_healthy(report)


def test_printing_the_loss_of_a_busy_gpu_is_not_blamed(tmp_path):
    recording, report = record_job(tmp_path, "healthy.py")
    check_healthy(report)
    cleared = recording.text().partition("Not the problem")[2]
    assert f"healthy.py:{marked_line(JOBS / 'healthy.py', 'innocent')} blocks" in cleared

    # cuBLAS's launches reach no hook, so they have no stack; the counts above included them.
    launches = [event for event in recording.slices() if event["name"] == "cuLaunchKernel"]
    assert launches
    assert not any("line" in event["args"] for event in launches)


def test_workers_are_followed_and_drawn(tmp_path):
    recording, report = record_job(tmp_path, "slow_loading.py", "--workers", 2, "--steps", 25)
    decode = marked_line(JOBS / "slow_loading.py", "planted: decode")
    assert any(f"slow_loading.py:{decode}" in line for line in report["findings"][0]["evidence"])
    events = recording.events()
    workers = {
        event["pid"]
        for event in events
        if event["name"] == "thread_name" and event["args"]["name"] == "pt_data_worker"
    }
    readers = {e["pid"] for e in events if e["name"] == "read" and e["args"].get("line")}
    assert len(workers) == 2
    assert workers <= readers
