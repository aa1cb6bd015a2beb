"""The runtime, the driver, the log and scripts/with-sim."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def scenario(on_sim, programs):
    return lambda name, **options: on_sim(programs / "cuda_calls", name, **options)


def durations(run):
    return [operation.end - operation.start for operation in run.log]


@pytest.mark.parametrize(
    "name", ["scalars", "stream_order", "full_queue", "identity", "driver_identity"]
)
def test_self_checking_scenario(scenario, name):
    assert scenario(name).stderr == ""


def test_log_lists_each_operation_in_stream_order(scenario):
    run = scenario("each_operation")
    assert [(operation.kind, operation.bytes) for operation in run.log] == [
        ("memset", 32),
        ("h2d", 16),
        ("d2d", 16),
        ("d2h", 16),
        ("kernel", 0),
    ]
    assert (run.log[4].name, durations(run)[4]) == ("spin_kernel", 123456)
    assert all(before.end < after.start for before, after in zip(run.log, run.log[1:]))


def test_copies_block_and_last_as_modelled(scenario):
    run = scenario("blocking_copies", GPUSIM_PAGEABLE_GBPS=5, GPUSIM_PINNED_GBPS=20)
    assert durations(run)[:3] == [20_002_000, 5_002_000, 20_002_000]


def test_graph_runs_when_launched_and_not_when_captured(scenario):
    assert durations(scenario("graph")) == [1000, 2000, 1000, 2000]


def test_driver_launch_has_the_configured_length(scenario):
    run = scenario("driver", GPUSIM_KERNEL_US=77)
    assert (run.log[-1].name, durations(run)[-1]) == ("saxpy", 77_000)


def test_forked_child_is_refused_and_logs_nothing(scenario):
    assert len(scenario("forked_child").log) == 1


def test_device_can_be_hidden(scenario):
    assert scenario("hidden_device", CUDA_VISIBLE_DEVICES="").log == []


def test_unsimulated_function_says_so(scenario):
    assert "cudaIpcCloseMemHandle is not simulated" in scenario("unsimulated").stderr


def test_bad_setting_is_named(scenario):
    run = scenario("scalars", status=-signal.SIGABRT, GPUSIM_KERNEL_US="fast")
    assert "GPUSIM_KERNEL_US=fast" in run.stderr


@pytest.mark.parametrize("name", ["driver", "blocking_copies"])
def test_interposer_sees_no_inner_launch_or_wait(on_sim, programs, name):
    # The tool goes in after the script, whose shell has no stand-ins to link it with.
    command = f'LD_PRELOAD="{programs}/tool.so:$LD_PRELOAD" exec "{programs}/cuda_calls" {name}'
    run = on_sim("sh", "-c", command)
    assert run.log
    assert run.lines == []


@pytest.mark.parametrize("name", ["driver", "scalars"])
def test_injection_library_is_started_once(scenario, programs, name):
    tool = programs / "tool.so"
    assert scenario(name, CUDA_INJECTION64_PATH=tool).lines == ["injected"]
    assert scenario(name, CUDA_INJECTION64_PATH=tool, GPUSIM_IGNORE_INJECTION=1).lines == []


def test_cuda_call_during_injection_aborts(scenario, programs):
    tool = programs / "tool.so"
    run = scenario("scalars", status=-signal.SIGABRT, CUDA_INJECTION64_PATH=tool, TOOL_CALLS_CUDA=1)
    assert "inside InitializeInjection" in run.stderr


@pytest.mark.usefixtures("programs")
def test_stand_ins_are_inert_until_cuda_starts(on_sim):
    run = on_sim("sh", "-c", "ls -A; ls /proc/$$/task | wc -l")
    assert (run.lines, run.stderr) == (["1"], "")


@pytest.mark.usefixtures("programs")
def test_with_sim_appends_to_the_preloads(on_sim):
    (preloads,) = on_sim("printenv", "LD_PRELOAD", LD_PRELOAD="libm.so.6").lines
    assert preloads.startswith("libm.so.6:")
    assert "libcupti" in preloads
    assert "libcupti" not in on_sim("printenv", "LD_PRELOAD", GPUSIM_NO_CUPTI=1).lines[0]


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.parametrize("default_stream", ["legacy", "per-thread"])
def test_nvcc_program(on_sim, programs, default_stream):
    if "release 13." not in subprocess.check_output(["nvcc", "--version"], text=True):
        pytest.skip("needs nvcc from CUDA 13")
    tests = Path(__file__).resolve().parent
    program = programs / f"launch-{default_stream}"
    flags = ["-cudart", "shared", f"-L{tests.parents[1]}/build/sim"]
    flags += ["--default-stream", default_stream]
    subprocess.run(["nvcc", *flags, tests / "programs/launch.cu", "-o", program], check=True)
    run = on_sim(program)
    assert [operation.kind for operation in run.log] == ["h2d", "kernel"]
    assert (run.log[1].name, durations(run)[1]) == ("_Z11spin_kerneli", 54321)
