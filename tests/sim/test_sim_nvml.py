"""NVML's utilisation, as a process that does not use CUDA sees it."""

from pathlib import Path

import pytest
from harness import BUILD, WITH_SIM, compile_program, run

NOT_SUPPORTED = 3
# Microseconds of kernel and of copy. The cycles divide NVML's period, so their phase is immaterial.
ALWAYS = (10**9, 1)
COPYING = (0, 166_667)
QUARTER = (41_667, 125_000)
EVERY_OTHER_EIGHTH = (20_833, 20_833)


@pytest.fixture(scope="module")
def ask(on_sim, programs):
    """Gives NVML's status and percentage while a process for each pattern has its work queued."""
    headers = run(WITH_SIM.with_name("cuda-headers"), cwd=programs).stdout.strip()
    source = Path(__file__).parent / "programs/utilization.c"
    reader = compile_program(source, programs / "utilization", "-isystem", headers)

    def answer(*patterns, between=(), **variables):
        command = [
            word for each in patterns for word in (programs / "queued_work", *map(str, each))
        ]
        command += [*between, "env", "LD_PRELOAD=", reader, BUILD / "sim/libnvidia-ml.so.1"]
        (line,) = on_sim(*command, GPUSIM_PINNED_GBPS=0.001, **variables).lines
        return tuple(map(int, line.split()))

    return answer


@pytest.mark.parametrize(
    ("patterns", "percent"),
    [
        ([], 0),
        ([ALWAYS], 100),
        ([COPYING], 0),
        ([QUARTER], 25),
        ([QUARTER, EVERY_OTHER_EIGHTH], 62.5),
    ],
)
def test_utilization_is_the_union_of_all_kernels(ask, patterns, percent):
    assert ask(*patterns) == (0, pytest.approx(percent, abs=1))


def test_another_machine_is_not_seen(ask):
    assert ask(ALWAYS, between=["env", "-u", "GPUSIM_MACHINE", WITH_SIM]) == (0, 0)


def test_utilization_can_be_unsupported(ask):
    assert ask(ALWAYS, GPUSIM_NO_UTILIZATION=1)[0] == NOT_SUPPORTED


def test_killed_process_leaves_no_shared_memory(on_sim, programs):
    script = "echo $PPID; cat /proc/sysvipc/shm; kill -KILL $PPID"
    pid, *during = on_sim(programs / "queued_work", "1", "1", "sh", "-c", script, status=-9).lines
    after = Path("/proc/sysvipc/shm").read_text().splitlines()
    assert [row.split()[4] for row in during].count(pid) == 1
    assert pid not in [row.split()[4] for row in after]
