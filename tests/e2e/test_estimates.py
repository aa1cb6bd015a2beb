"""Reports without CUPTI, from the hooks and NVML."""

import pytest
from harness import JOBS, PROGRAMS, marked_line, read_sim_log, record, union_length
from live import line_of, running
from planted import FAULTS, check_fault

NO_CUPTI = {"GPUSIM_NO_CUPTI": 1, "GPUSIM_LOG": "truth"}


def estimate(long_job, folder, **settings):
    """The report on a few seconds of the job, and the share of them in which it was truly busy."""
    with running(long_job, folder, **NO_CUPTI, **settings) as live:
        live.report_when(lambda report: any(it["window_ns"] > 3e9 for it in report["devices"]))
        report = live.finish("q")
    assert report["capture"]["device_times"] == "estimated"
    assert "pip install nvidia-cuda-cupti" in " ".join(report["capture"]["notes"])
    assert "estimated" in live.text().split("\n\n")[1]
    truth = read_sim_log(folder / "truth")
    kernels = [(work.start, work.end) for work in truth if work.kind == "kernel"]
    (device,) = report["devices"]
    assert (device["name"], device["kernels"]) == (
        "Simulated A100",
        pytest.approx(len(kernels), rel=0.1),
    )
    return report, union_length(kernels) / (truth[-1].end - truth[0].start)


def busy_share(report):
    return report["devices"][0]["busy_ns"] / report["devices"][0]["window_ns"]


@pytest.mark.parametrize("no_nvml", [0, 1])
def test_syncs_show_a_starved_gpu_and_the_line(long_job, tmp_path, no_nvml):
    report, truth = estimate(
        long_job, tmp_path, kernel_us=10000, sleep_us=30000, GPUSIM_NO_UTILIZATION=no_nvml
    )
    first = report["findings"][0]
    assert (report["verdict"], first["cause"], first["site"]["line"]) == (
        "gpu_starved",
        "host_wait",
        line_of("sleep"),
    )
    assert first["predicted_speedup"] is None
    assert busy_share(report) == pytest.approx(truth, abs=0.2)
    assert ("with no NVML" in " ".join(report["capture"]["notes"])) == bool(no_nvml)


def test_a_busy_gpu_is_not_called_idle(long_job, tmp_path):
    report, truth = estimate(long_job, tmp_path, launches=4, kernel_us=50000, sleep_us=0)
    assert report["verdict"] == "gpu_busy" and busy_share(report) >= truth - 0.05


LAUNCH_BOUND = {"launches": 2000, "kernel_us": 1, "sleep_us": 0, "GPUSIM_LAUNCH_US": 30}


def test_nvml_shows_what_the_calls_cannot(long_job, tmp_path):
    report, truth = estimate(long_job, tmp_path, **LAUNCH_BOUND)
    assert report["verdict"] == "gpu_starved"
    assert busy_share(report) == pytest.approx(truth, abs=0.3)


def test_without_it_a_gpu_that_may_be_idle_is_not_called_busy(long_job, tmp_path):
    report, _ = estimate(long_job, tmp_path, GPUSIM_NO_UTILIZATION=1, **LAUNCH_BOUND)
    assert report["verdict"] != "gpu_busy"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("loading", "data_loading"), ("logging", "logging"), ("transfer", "transfer")],
)
def test_causes_and_lines(faults, tmp_path, fault, cause):
    report = record(faults["hooked"], fault, cwd=tmp_path, sim=True, **NO_CUPTI).report()
    first = report["findings"][0]
    assert (first["cause"], first["site"]["line"]) == (
        cause,
        marked_line(PROGRAMS / "faults.c", fault),
    )


def test_a_job_that_bypasses_the_hooks_is_inconclusive(faults, tmp_path):
    report = record(faults["bypass"], "sleep", cwd=tmp_path, sim=True, **NO_CUPTI).report()
    assert (report["verdict"], report["devices"], report["findings"]) == ("inconclusive", [], [])


@pytest.mark.frameworks
@pytest.mark.parametrize("name", list(FAULTS)[:3])
def test_pytorch_jobs(tmp_path, name):
    fault = FAULTS[name]
    command = ("python", JOBS / fault.script, *fault.arguments, "--steps", 40)
    report = record(*command, cwd=tmp_path, sim=True, **NO_CUPTI, **fault.simulator).report()
    assert report["capture"]["device_times"] == "estimated"
    check_fault(report, fault)
