"""What tracing may cost by default, and that the report leaves that cost out."""

import pytest
from harness import PROGRAMS, compile_program, gpuwhy, marked_line, read_sim_log, record
from live import line_of, running, stalls
from training import run_job, script

SOURCE = PROGRAMS / "dense_job.c"
LAUNCHES = 200
# The simulator spins for these, so a loaded machine can only lengthen a step.
SLOW_CUPTI = {"GPUSIM_CUPTI_US": 20, "GPUSIM_LAUNCH_US": 20}


@pytest.fixture(scope="module")
def dense_job(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("dense") / "dense_job", cuda=True)


def record_dense(dense_job, folder, seconds, kernel_us=2, stall_ms=0, **variables):
    settings = {**SLOW_CUPTI, "GPUSIM_LOG": "truth", **variables}
    recording = record(dense_job, seconds, kernel_us, stall_ms, cwd=folder, sim=True, **settings)
    return recording.report(), int(recording.job.stdout.split()[0])


def added_to_launch_us(steady):
    return (steady["step_ns"] - steady["unrecorded_step_ns"]) / LAUNCHES / 1000


def test_a_short_job_is_traced_whole_and_the_cost_is_probed(dense_job, tmp_path):
    report, steps = record_dense(dense_job, tmp_path, 1.5)
    (device,) = report["devices"]
    assert device["kernels"] == steps * LAUNCHES == len(read_sim_log(tmp_path / "truth"))
    assert (device["scaled_ns"], device["unseen_ns"]) == (0, 0)
    steady = device["steady"]
    assert added_to_launch_us(steady) == pytest.approx(20, rel=0.2)
    assert steady["causes"]["profiler"] // steady["steps"] == pytest.approx(
        steady["step_ns"] - steady["unrecorded_step_ns"], abs=1
    )
    assert report["capture"]["overhead"] > 0.1
    assert "profiler" not in {finding["cause"] for finding in report["findings"]}


def test_a_longer_job_is_traced_in_windows_and_loses_no_step_or_stall(dense_job, tmp_path):
    report, steps = record_dense(dense_job, tmp_path, 14, stall_ms=700, GPUWHY_MAX_OVERHEAD=0.05)
    (device,) = report["devices"]
    assert device["scaled_ns"] > 2e9 and device["unseen_ns"] == 0
    assert device["kernels"] == pytest.approx(steps * LAUNCHES, rel=0.002)
    assert device["steady"]["steps_seen"] == pytest.approx(steps, abs=3)
    stall = device["worst_stalls"][0]
    assert (stall["cause"], stall["site"]["line"]) == ("host_wait", marked_line(SOURCE, "stall"))
    assert stall["idle_ns"] >= 0.69e9
    assert "traced in windows" in " ".join(report["capture"]["notes"])
    assert report["capture"]["lost_events"] == 0 and report["capture"]["overhead"] > 0.05


def test_a_job_that_passes_the_hooks_by_has_its_stall_found_between_windows(tmp_path):
    body = """
        import ctypes, tiny_cuda
        tiny_cuda.driver = ctypes.CDLL("libcuda.so.1")
        def train_for(seconds):
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                train(5, 0.002, kernel_ms=1)
        train_for(3)
        time.sleep(0.8)  # stall
        train_for(1.5)
    """
    command = script(tmp_path, body)
    report = run_job(tmp_path, *command, GPUWHY_DEVICE_WINDOWS="1500ms/1000h").report()
    (device,) = report["devices"]
    assert device["scaled_ns"] and "could not be counted" in " ".join(report["capture"]["notes"])
    stall = device["worst_stalls"][0]
    assert stall["site"]["line"] == marked_line(command[-1], "stall")
    assert (stall["cause"], stall["idle_ns"] > 0.7e9) == ("host_wait", True)


def test_tracing_all_lifts_the_budget_and_any_windows(dense_job, tmp_path):
    variables = {"GPUWHY_TRACE_ALL": 1, "GPUWHY_DEVICE_WINDOWS": "100ms/1h"}
    report, steps = record_dense(dense_job, tmp_path, 1, **variables)
    (device,) = report["devices"]
    assert (device["kernels"], device["scaled_ns"]) == (steps * LAUNCHES, 0)


def test_an_option_outranks_the_variables(tmp_path):
    command = ("run", "--max-overhead", "5%", "--", "sh", "-c", "echo $GPUWHY_TRACE_ALL.")
    assert gpuwhy(*command, cwd=tmp_path, GPUWHY_TRACE_ALL=1).stdout == ".\n"
    both = ("run", "--trace-all", "--max-overhead", "5", "--", "true")
    assert "only one of" in gpuwhy(*both, cwd=tmp_path, status=2).stderr


def test_a_kernel_that_never_ends_is_found_between_windows(long_job, tmp_path):
    with running(long_job, tmp_path, launches=50, GPUWHY_DEVICE_WINDOWS="1s/1000h") as live:
        live.report_when(lambda report: any(it["scaled_ns"] for it in report["devices"]))
        live.tell("k")
        (stall,) = stalls(live.report_when(stalls))
    assert stall["threads"][0]["call"] == "cuStreamSynchronize"
    assert stall["site"]["line"] == line_of("endless kernel")
