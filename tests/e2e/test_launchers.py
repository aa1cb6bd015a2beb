"""Under each launcher, the first finding names the rank that logs, and its line."""

import json
import shutil
import socket
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (
    BUILD,
    COMMAND,
    JOBS,
    LIBRARY,
    PROGRAMS,
    WITH_SIM,
    compile_program,
    gpuwhy,
    marked_line,
    record,
    run,
)

C_JOB, PYTORCH_JOB = PROGRAMS / "ranks.c", JOBS / "ddp_logging.py"
MARKERS = {C_JOB: "logging", PYTORCH_JOB: "planted"}
C_STEPS = 20
LOOPBACK = "127.0.0.1"
OPEN_MPI = shutil.which("mpirun.openmpi") or "mpirun"
# Ranks share the cores, and talk only over loopback.
MPIRUN = [OPEN_MPI, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]
SETTINGS = {"GPUSIM_DEVICES": 3, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1, "timeout": 600}


@pytest.fixture(scope="module")
def c_job(tmp_path_factory):
    output = tmp_path_factory.mktemp("ranks") / "ranks"
    return compile_program(C_JOB, output, f"-L{BUILD}/sim", "-lnccl", cuda=True)


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def pytorch_job(backend, late_rank):
    return [PYTORCH_JOB, "--backend", backend, "--logging-rank", late_rank, "--steps", 20]


def report_on(*folders):
    return json.loads(gpuwhy("report", "--json", *folders).stdout)


def check_blame(report, ranks, late_rank, source):
    assert report["capture"]["complete"]
    assert [device["rank"] for device in report["devices"]] == list(range(ranks))
    assert len({device["uuid"] for device in report["devices"]}) == ranks
    assert report["verdict"] == "gpu_starved"
    first = report["findings"][0]
    site = first["site"] or {}
    found = (first["rank"], first["cause"], Path(site.get("file") or "").name, site.get("line"))
    assert found == (late_rank, "logging", source.name, marked_line(source, MARKERS[source]))


def under_mpirun(way, ranks, job, folder, **variables):
    """Records with `gpuwhy run` around mpirun or around each rank, or with an exported preload."""
    output = folder / "recording"
    launcher, recorder = [*MPIRUN, "-n", ranks], [COMMAND, "run", "-o", output, "--"]
    exports = ["-x", f"LD_PRELOAD={LIBRARY}", "-x", f"GPUWHY_OUTPUT={output}"]
    command = {
        "outside": [WITH_SIM, *recorder, *launcher],
        "inside": [WITH_SIM, *launcher, *recorder],
        "preload": [*launcher, *exports, WITH_SIM],
    }[way]
    run(*command, *job, cwd=folder, GPUSIM_MACHINE=uuid.uuid4(), **SETTINGS, **variables)
    return report_on(output)


@pytest.mark.parametrize(("way", "late_rank"), [("outside", 2), ("inside", 1), ("preload", 0)])
def test_c_job_under_mpirun(tmp_path, c_job, way, late_rank):
    report = under_mpirun(way, 3, [c_job, late_rank, "logging", C_STEPS], tmp_path)
    check_blame(report, 3, late_rank, C_JOB)
    assert [device["kernels"] for device in report["devices"]] == [3 * C_STEPS] * 3


@pytest.mark.frameworks
@pytest.mark.parametrize(("way", "backend"), [("inside", "nccl"), ("outside", "gloo")])
def test_pytorch_under_mpirun(tmp_path, way, backend):
    job = ["python", *pytorch_job(backend, 1)]
    report = under_mpirun(way, 2, job, tmp_path, MASTER_ADDR=LOOPBACK, MASTER_PORT=free_port())
    check_blame(report, 2, 1, PYTORCH_JOB)


@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("how", "backend", "late_rank"),
    [("run", "nccl", 1), ("run", "gloo", 1), ("preload", "nccl", 0)],
)
def test_torchrun(tmp_path, how, backend, late_rank):
    launcher = ["torchrun", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    launcher += [f"--rdzv-endpoint={LOOPBACK}:0", f"--local-addr={LOOPBACK}"]
    job = pytorch_job(backend, late_rank)
    recording = record(*launcher, *job, cwd=tmp_path, how=how, sim=True, **SETTINGS)
    check_blame(recording.report(), 2, late_rank, PYTORCH_JOB)


@pytest.mark.frameworks
@pytest.mark.parametrize(("how", "backend"), [("run", "nccl"), ("preload", "gloo")])
def test_torchrun_as_two_nodes(tmp_path, how, backend):
    launcher = ["torchrun", "--nnodes=2", "--nproc-per-node=1"]
    launcher += [f"--master-addr={LOOPBACK}", f"--master-port={free_port()}"]

    def record_node(node):
        folder = tmp_path / f"node{node}"
        folder.mkdir()
        command = [*launcher, f"--node-rank={node}", *pytorch_job(backend, 1)]
        return record(*command, cwd=folder, how=how, sim=True, GPUSIM_HOST=node, **SETTINGS).path

    with ThreadPoolExecutor() as pool:
        folders = list(pool.map(record_node, range(2)))
    check_blame(report_on(*folders), 2, 1, PYTORCH_JOB)
