"""The real CPU builds of PyTorch and PaddlePaddle, and PyTorch's CUDA wheel."""

from pathlib import Path

import pytest
from harness import ROOT, run
from installations import doctor, library, reason, record_script, without_driver

pytestmark = pytest.mark.frameworks

FALLS_BACK = """import torch
device = 'cuda' if torch.cuda.is_available() else 'cpu'
print(torch.ones(3, device=device).sum())
"""
INSISTS = "import torch; torch.ones(3, device='cuda')"
PADDLE_JOB = "import paddle; print(paddle.ones([3]).sum())"


def cpu_python(name):
    result = run(ROOT / "scripts/cpu-frameworks", name, cwd=ROOT, status=None, timeout=1800)
    if result.returncode == 3:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    return Path(result.stdout.strip())


@pytest.fixture(scope="module")
def cuda_python():
    return Path(run(ROOT / "scripts/cache-dir", cwd=ROOT).stdout.strip(), "frameworks/bin/python")


def mirror(python, site, leaving=()):
    """Fills `site` with links to a Python's packages, but for some that get links of their own."""

    def link_all(source, target):
        target.mkdir(exist_ok=True)
        for entry in source.iterdir():
            inner = str((target / entry.name).relative_to(site))
            if any(path.startswith(inner + "/") for path in leaving):
                link_all(entry, target / entry.name)
            elif inner not in leaving:
                (target / entry.name).symlink_to(entry)

    (source,) = {path.resolve() for path in python.parents[1].glob("lib/python3*/site-packages")}
    link_all(source, site)


@pytest.mark.parametrize("job, how, status", [(FALLS_BACK, "preload", 0), (INSISTS, "run", 1)])
def test_pytorchs_cpu_build(job, how, status, tmp_path):
    recording = record_script(tmp_path, job, cpu_python("torch"), how=how, sim=True, status=status)
    text = reason(recording, "cpu_build")
    assert "PyTorch 2.13.0 is a CPU-only build" in text and "conda install" in text


def test_paddles_cpu_build(tmp_path):
    text = reason(record_script(tmp_path, PADDLE_JOB, cpu_python("paddle"), how="run"), "cpu_build")
    assert "PaddlePaddle 3.3.1 is a CPU-only build" in text and "paddlepaddle-gpu" in text


def test_paddles_cpu_build_over_its_gpu_build(site, tmp_path):
    """All that is left of the GPU build is its record."""
    python = cpu_python("paddle")
    mirror(python, site)
    (site / "paddlepaddle_gpu-3.3.1.dist-info").mkdir()
    text = reason(record_script(tmp_path, PADDLE_JOB, python, sim=True), "cpu_build")
    assert "paddlepaddle-3.3.1, paddlepaddle_gpu-3.3.1" in text


@pytest.mark.parametrize("name", ["torch", "paddle"])
def test_doctor_on_a_cpu_build(name, tmp_path):
    result = doctor(tmp_path, sim=True, python=cpu_python(name))
    assert [(found["name"], found["build"]) for found in result["frameworks"]] == [(name, "cpu")]
    assert result["details"] == ["cpu_build"]


@without_driver
@pytest.mark.parametrize("job, how, status", [(FALLS_BACK, "run", 0), (INSISTS, "preload", 1)])
def test_the_cuda_wheel_with_no_driver(job, how, status, cuda_python, tmp_path):
    recording = record_script(tmp_path, job, cuda_python, how=how, status=status)
    assert "error 35" in reason(recording, "no_driver")
    assert ("Found no NVIDIA driver" in recording.job.stderr) == bool(status)


@without_driver
def test_doctor_on_the_cuda_wheel_names_the_libraries_that_it_loads(cuda_python, tmp_path):
    result = doctor(tmp_path, python=cuda_python)
    assert result["details"] == ["no_driver"]
    maps = run(cuda_python, "-c", "import torch; print(open('/proc/self/maps').read())", cwd=ROOT)
    for found in result["frameworks"][0]["libraries"].values():
        assert found["path"] in maps.stdout and found["version"].count(".") >= 2


@pytest.mark.parametrize(
    "job, variables, detail",
    [
        ("import torch; torch.ones(3).sum()", {}, "never_asked"),
        ("import os; os.environ['CUDA_VISIBLE_DEVICES'] = ''\n" + FALLS_BACK, {}, "hidden_by_env"),
        (FALLS_BACK, {"GPUSIM_DRIVER_VERSION": 12040}, "driver_too_old"),
    ],
)
def test_the_cuda_wheel_on_the_simulated_gpu(job, variables, detail, cuda_python, tmp_path):
    reason(record_script(tmp_path, job, cuda_python, sim=True, **variables), detail)


def test_the_cuda_wheel_without_one_of_its_libraries(cuda_python, site, tmp_path):
    # The loader takes `..` from a real folder, and would otherwise get back to the original.
    mirror(cuda_python, site, ["nvidia/cusparselt", "torch/lib/none"])
    options = dict(how="run", status=1, PYTHONPATH=site)
    python = cuda_python.resolve()
    recording = record_script(tmp_path, "import torch", python, **options)
    assert "libcusparseLt.so.0" in recording.job.stderr.split("gpuwhy: job.py")[0]
    assert "libcusparseLt.so.0 is missing" in reason(recording, "missing_library")
    problem = doctor(tmp_path, python=python)["problems"][0]
    assert "libcusparseLt.so.0 is missing" in problem["summary"]
    assert "libtorch_cuda.so needs it" in problem["evidence"][0]


def test_the_cuda_wheel_with_an_old_nccl_preloaded(cuda_python, tmp_path):
    old = library(tmp_path / "old/libnccl.so.2", "void ncclGetVersion(void) {}")
    job = f"import ctypes; ctypes.CDLL('{old}', ctypes.RTLD_GLOBAL); import torch"
    text = reason(record_script(tmp_path, job, cuda_python, status=1), "missing_library")
    assert "libnccl.so.2 is shadowed" in text and str(old) in text
