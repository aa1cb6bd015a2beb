"""Builds the test programs and runs them on the simulated GPU."""

import os
import subprocess
from collections import namedtuple

import pytest
from harness import ROOT, read_sim_log

PROGRAMS = ROOT / "tests/sim/programs"

Run = namedtuple("Run", "lines stderr log")


@pytest.fixture(scope="session")
def on_sim(tmp_path_factory):
    """Runs a command with extra variables, and checks that it ends with `status`."""

    def run(*command, status=0, timeout=60, **variables):
        folder = tmp_path_factory.mktemp("run")
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("GPUSIM_", "CUDA_VISIBLE_", "CUDA_DEVICE_", "CUDA_INJECTION"))
        }
        environment.update({name: str(value) for name, value in variables.items()})
        result = subprocess.run(
            [ROOT / "scripts/with-sim", *command],
            cwd=folder,
            env={"GPUSIM_LOG": "log", **environment},
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert result.returncode == status, result.stderr
        return Run(result.stdout.splitlines(), result.stderr, read_sim_log(folder / "log"))

    return run


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """The folder that holds the compiled programs."""
    subprocess.run(
        ["make", "-s", "-f", "tests/sim/sim.mk", "BUILD=build", "sim"], cwd=ROOT, check=True
    )
    headers = subprocess.check_output([ROOT / "scripts/cuda-headers"], text=True).strip()
    folder = tmp_path_factory.mktemp("programs")
    compiler = ["cc", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-isystem", headers]
    libraries = [
        f"-L{ROOT}/build/sim",
        "-lcudart",
        "-lcuda",
        "-lcupti",
        "-lnvidia-ml",
        "-lnccl",
        "-ldl",
    ]
    for source, output, flags in (
        ("cuda_calls.c", "cuda_calls", ["-rdynamic"]),
        ("cupti_calls.c", "cupti_calls", ["-rdynamic"]),
        ("machine_calls.c", "machine_calls", ["-rdynamic"]),
        ("nccl_calls.c", "nccl_calls", ["-rdynamic"]),
        ("queued_work.c", "queued_work", ["-rdynamic"]),
        ("tool.c", "tool.so", ["-shared", "-fPIC"]),
    ):
        command = [*compiler, *flags, PROGRAMS / source, "-o", folder / output, *libraries]
        subprocess.run(command, check=True)
    return folder
