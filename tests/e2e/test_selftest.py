"""`gpuwhy selftest`, on the simulated GPU and on none."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import COMMAND, LIBRARY, WITH_SIM, environment, run

# These tests are about its verdict, which must not depend on how fast the machine is.
SELFTEST = (WITH_SIM, COMMAND, "selftest", "--time-limit", "170")
NEVER_RETURNS = {"GPUSIM_LAUNCH_US": 10**10}


@pytest.fixture
def selftest(tmp_path):
    def results(*options, status, **variables):
        result = run(*SELFTEST, *options, cwd=tmp_path, status=status, TMPDIR=tmp_path, **variables)
        assert list(tmp_path.iterdir()) == []
        return json.loads(result.stdout) if "--json" in options else " ".join(result.stdout.split())

    return results


def named(results, outcome):
    return {name for name, check in results["checks"].items() if check["outcome"] == outcome}


def workloads_in(folder):
    """The ids of the live processes whose arguments name the folder."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path.parent.name] if f"{folder}/".encode() in path.read_bytes() else []
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_passes_and_its_truth_is_the_simulators(selftest):
    results = selftest("--json", status=0)
    assert (results["passed"], results["simulated"]) == (True, True)
    assert named(results, "passed") == set(results["checks"])
    causes = {name: workload["cause"] for name, workload in results["workloads"].items()}
    planted = {"sleeping": "host_wait", "logging": "logging", "loading": "data_loading"}
    assert causes == {"busy": None, **planted}
    # The simulator's CUPTI is exact, so only the rounding of an event's time may come between.
    for workload in results["workloads"].values():
        busy, idle = workload["busy_ns"], workload["idle_ns"]
        assert busy["least"] == busy["reported"] == busy["most"] > 0
        assert idle["least"] - 50_000 <= idle["reported"] <= idle["most"] + 50_000
    assert min(results["launch_ns"].values()) > 0


def test_the_text_labels_a_simulated_gpu_and_ignores_a_job_template(selftest, tmp_path):
    text = selftest(status=0, LD_PRELOAD=LIBRARY, GPUWHY_OUTPUT=tmp_path / "template")
    assert "This GPU is SIMULATED" in text
    assert re.search(r"A launch takes [\d.]+ µs, and [\d.]+ µs while recorded", text)
    assert text.endswith("Passed, on a simulated GPU.")


def test_without_a_driver_it_says_so_and_fails(tmp_path):
    load = "import ctypes; ctypes.CDLL('libcuda.so.1')"
    if run(sys.executable, "-c", load, cwd=tmp_path, status=None).returncode == 0:
        pytest.skip("this machine has a driver")
    result = run(COMMAND, "selftest", cwd=tmp_path, status=1, TMPDIR=tmp_path)
    assert "no usable GPU: NVIDIA's driver cannot be loaded" in " ".join(result.stdout.split())


def test_without_a_gpu_it_says_so_and_fails(selftest):
    results = selftest("--json", status=1, CUDA_VISIBLE_DEVICES="")
    assert (results["passed"], results["gpu"], named(results, "passed")) == (False, None, set())
    assert results["checks"]["workloads"]["detail"].startswith("no usable GPU: cuInit failed")


def test_without_cupti_it_says_how_to_install_it_and_claims_no_figures(selftest):
    results = selftest("--json", status=1, GPUSIM_NO_CUPTI=1)
    assert named(results, "failed") == {"cupti"}
    assert named(results, "passed") == {"workloads", "injection", "hooks"}
    assert "pip install nvidia-cuda-cupti" in results["checks"]["cupti"]["detail"]
    assert (results["workloads"], results["launch_ns"]["recorded"]) == ({}, None)


def test_lost_records_fail_it_and_are_not_blamed_on_the_flush(selftest):
    results = selftest("--json", status=1, GPUSIM_ZERO_TIMES=7)
    assert {"lost_events", "busy_time"} <= named(results, "failed")
    assert named(results, "not_checked") == {"exit_flush"}


def test_a_driver_that_ignores_injection_fails_that_check_alone(selftest):
    results = selftest("--json", status=1, GPUSIM_IGNORE_INJECTION=1)
    assert named(results, "failed") == {"injection"}


def test_a_hang_ends_at_the_time_limit(selftest, tmp_path):
    assert "the time limit passed" in selftest("--time-limit", "1", status=1, **NEVER_RETURNS)
    wait_until(lambda: not workloads_in(tmp_path))


def test_a_crash_is_named(selftest):
    assert "killed by signal 6" in selftest(status=1, GPUSIM_KERNEL_US="fast")


def test_an_interrupt_leaves_nothing_behind(tmp_path):
    """In a recorded workload, since only CUPTI makes these launches hang."""
    variables = environment(TMPDIR=tmp_path, GPUSIM_CUPTI_US=10**10)
    with subprocess.Popen(SELFTEST, env=variables, stdout=subprocess.PIPE) as process:
        try:
            wait_until(lambda: len(workloads_in(tmp_path)) >= 2)
        finally:
            process.terminate()
        assert (process.wait(120), process.stdout.read()) == (-signal.SIGTERM, b"")
    assert list(tmp_path.iterdir()) == []
    wait_until(lambda: not workloads_in(tmp_path))


def test_a_missing_library_is_named(tmp_path):
    lone = shutil.copy(COMMAND, tmp_path)
    result = run(WITH_SIM, lone, "selftest", "--json", cwd=tmp_path, status=1, TMPDIR=tmp_path)
    assert "libgpuwhy.so is not" in json.loads(result.stdout)["checks"]["workloads"]["detail"]


def test_an_unusable_temporary_folder_is_named(tmp_path):
    result = run(COMMAND, "selftest", "--json", cwd=tmp_path, status=1, TMPDIR=tmp_path / "absent")
    assert "absent: No such file" in json.loads(result.stdout)["checks"]["workloads"]["detail"]


@pytest.mark.parametrize("words", [["--time-limit", "soon"], ["--time-limit=0"], ["--x"], ["x"]])
def test_wrong_usage_is_named(tmp_path, words):
    result = run(COMMAND, "selftest", *words, cwd=tmp_path, status=2)
    assert words[0].partition("=")[0] in result.stderr


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_nvidias_assembler_accepts_the_kernel(tmp_path, architecture):
    (ptx,) = re.findall(rb"\.version \d[^\0]*\.entry[^\0]*", COMMAND.read_bytes())
    (tmp_path / "kernel.ptx").write_bytes(ptx % b"spin_kernel")
    run("ptxas", "--warning-as-error", "-arch", architecture, "kernel.ptx", cwd=tmp_path)
    assert b"spin_kernel" in (tmp_path / "elf.o").read_bytes()
