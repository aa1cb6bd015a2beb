"""C programs on the simulated GPU, seen through the hooks and through CUPTI alone."""

import pytest
from harness import (
    BUILD,
    PROGRAMS,
    ROOT,
    compile_program,
    largest_cause,
    marked_line,
    read_sim_log,
    record,
    run,
)
from planted import check_against_simulator

SOURCE = PROGRAMS / "faults.c"


@pytest.mark.parametrize("build", ["hooked", "bypass"])
@pytest.mark.parametrize(
    ("fault", "cause", "function", "marker"),
    [
        ("loading", "data_loading", "load_batch", "loading"),
        ("prefetch", "data_loading", "load_batch", "loading"),
        ("logging", "logging", "write_metrics", "logging"),
        ("transfer", "transfer", "train", "transfer"),
        ("sleep", "host_wait", "train", "sleep"),
    ],
)
def test_cause_function_and_line(faults, tmp_path, build, fault, cause, function, marker):
    report = record(faults[build], fault, cwd=tmp_path, sim=True, GPUSIM_LOG="truth").report()
    assert report["verdict"] == "gpu_starved"
    assert largest_cause(report) == cause
    site = {"file": str(SOURCE), "line": marked_line(SOURCE, marker), "function": function}
    assert (report["findings"][0]["cause"], report["findings"][0]["site"]) == (cause, site)
    check_against_simulator(report, read_sim_log(tmp_path / "truth"))


def test_the_drivers_threads_are_not_taken_for_workers(faults, tmp_path):
    report = record(faults["hooked"], "prefetch", cwd=tmp_path, sim=True).report()
    assert report["devices"][0]["workers"] == 1
    assert "slow_storage" not in [finding["id"] for finding in report["findings"]]


def test_the_bypassing_build_imports_no_cuda_function(faults):
    assert " cu" not in run("nm", "-D", "-u", faults["bypass"], cwd=ROOT).stdout
    assert " cuLaunchKernel" in run("nm", "-D", "-u", faults["hooked"], cwd=ROOT).stdout


def test_a_sleep_behind_a_busy_gpu_is_not_blamed(faults, tmp_path):
    recording = record(faults["bypass"], "healthy", cwd=tmp_path, sim=True)
    report = recording.report()
    assert report["verdict"] == "gpu_busy"
    assert "host_wait" not in [finding["cause"] for finding in report["findings"]]
    assert f"faults.c:{marked_line(SOURCE, 'innocent')} blocks" in recording.text()


def test_without_debug_information_the_function_is_still_named(tmp_path):
    program = compile_program(SOURCE, tmp_path / "plain", "-g0", "-fno-inline", cuda=True)
    report = record(program, "loading", cwd=tmp_path, sim=True).report()
    site = report["findings"][0]["site"]
    assert site == {"file": str(program), "line": None, "function": "load_batch"}
    assert "-g" in " ".join(report["capture"]["notes"])


def test_records_with_zero_times_leave_unknown_time(faults, tmp_path):
    # Every third record is lost. Were the gaps believed, this job would look starved.
    report = record(
        faults["bypass"], "healthy", cwd=tmp_path, sim=True, GPUSIM_ZERO_TIMES=3
    ).report()
    assert report["capture"]["lost_events"] > 0
    assert report["verdict"] == "inconclusive"
    assert largest_cause(report) == "unknown"


def test_a_job_that_gives_the_gpu_no_work(faults, tmp_path):
    report = record(faults["hooked"], "unused", cwd=tmp_path, sim=True).report()
    assert (report["verdict"], report["devices"]) == ("gpu_unused", [])


def test_the_demo_names_its_fault(tmp_path):
    site = record(BUILD / "demo", cwd=tmp_path, sim=True).report()["findings"][0]["site"]
    assert site["line"] == marked_line(ROOT / "examples/demo.c", "planted")
