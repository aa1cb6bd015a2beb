"""`gpuwhy doctor`."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, COMMAND, WITH_SIM, environment, gpuwhy, run
from installations import (
    LINKED,
    doctor,
    driver,
    install,
    install_linked_torch,
    library,
    without_driver,
    write,
)


def test_a_healthy_machine(site, tmp_path):
    needed = install_linked_torch(site)
    result = doctor(tmp_path, sim=True, TMPDIR=needed.parent)
    assert result["problems"] == []
    assert (result["driver"]["state"], result["driver"]["cuda"]) == ("ready", "13.2")
    (gpu,) = result["gpus"]
    assert (gpu["name"], gpu["cuda_index"], gpu["processes"]) == ("Simulated A100", 0, [])
    (torch,) = result["frameworks"]
    assert (torch["name"], torch["version"], torch["cuda"]) == ("torch", "2.8.0", "13.0")
    assert torch["libraries"]["cuda_runtime"]["path"] == f"{BUILD}/sim/libcudart.so.13"
    assert result["capture"]["device_times"] == "measured" and result["capture"]["python_lines"]
    assert result["capture"]["cupti"] == f"{BUILD}/sim/libcupti.so.13"
    assert os.listdir(needed.parent) == [LINKED]


def test_the_text_says_what_the_json_does(site, tmp_path):
    install(site, "paddle")
    result = doctor(tmp_path, sim=True)
    text = " ".join(doctor_text(tmp_path).split())
    assert "PROBLEM paddle" in text and result["problems"][0]["fix"] in text
    for name in ("driver", "gpus", "python", "libraries", "nvcc", "cores", "capture"):
        assert result["checks"][name]["notes"][0] in text


def doctor_text(folder, *options, **variables):
    command = (WITH_SIM, COMMAND, "doctor", "--python", sys.executable, *options)
    return run(*command, cwd=folder, PYTHONPATH=folder / "site-packages", **variables).stdout


def test_all_is_not_called_well_with_a_build_for_another_makers_gpu(site, tmp_path):
    version = install(site, "torch", "13.0") / "version.py"
    assert "Nothing was found" in doctor_text(tmp_path)
    version.write_text(version.read_text().replace("hip = None", "hip = '6.4'"))
    assert "Nothing was found" not in doctor_text(tmp_path)


def test_in_chinese(site, tmp_path):
    install(site, "paddle")
    text = doctor_text(tmp_path, "--lang", "zh")
    assert "故障     paddle\n" in text and "PaddlePaddle 3.1.0 是 CPU 版。" in text
    assert "正常     驱动\n" in doctor_text(tmp_path, GPUWHY_LANG="zh")


def test_only_the_option_translates_the_json(site, tmp_path):
    install(site, "paddle")
    assert doctor(tmp_path, sim=True, GPUWHY_LANG="zh")["problems"][0]["summary"].isascii()
    (problem,) = doctor(tmp_path, "--lang", "zh", sim=True)["problems"]
    assert problem["detail"] == "cpu_build" and "CPU 版" in problem["summary"]


@without_driver
def test_every_problem_is_listed(site, tmp_path):
    install(site, "paddle", packages=["paddlepaddle-3.1.0", "paddlepaddle_gpu-3.1.0"])
    install_linked_torch(site).unlink()
    result = doctor(tmp_path, CUDA_VISIBLE_DEVICES="")
    assert result["details"] == ["cpu_build", "missing_library", "no_driver", "hidden_by_env"]
    assert [problem["framework"] for problem in result["problems"][:2]] == ["paddle", "torch"]
    assert result["capture"]["records"] and result["capture"]["device_times"] == "none"


@without_driver
def test_under_the_sanitizers(site, tmp_path, monkeypatch):
    install_linked_torch(site).unlink()
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert LINKED in gpuwhy("doctor", "--python", sys.executable, cwd=tmp_path).stdout


def test_an_old_driver(site, tmp_path):
    install(site, "torch", "13.0")
    assert doctor(tmp_path, sim=True, GPUSIM_DRIVER_VERSION=12040)["details"] == ["driver_too_old"]


def test_a_shadowed_library_counts_only_if_the_import_fails(site, tmp_path):
    good = install_linked_torch(site)
    old = library(tmp_path / "old" / LINKED)
    assert doctor(tmp_path, sim=True, LD_LIBRARY_PATH=old.parent)["details"] == ["missing_library"]
    start = site / "torch/__init__.py"
    start.write_text(f"import ctypes; ctypes.CDLL('{good}')\n{start.read_text()}")
    assert doctor(tmp_path, sim=True, LD_LIBRARY_PATH=old.parent)["details"] == []


def test_which_cudnn_would_be_loaded(site, tmp_path):
    folder = install(site, "tensorflow", "13.0")
    runpath = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../nvidia/cudnn/lib"
    library(folder / "libtensorflow_framework.so.2", "", runpath)
    own = library(site / "nvidia/cudnn/lib/libcudnn.so.5")
    (site / "nvidia_cudnn_cu13-5.1.2.dist-info").mkdir()
    other = library(tmp_path / "other/libcudnn.so.5")

    def chosen(**variables):
        return doctor(tmp_path, **variables)["frameworks"][0]["libraries"]["cudnn"]

    assert chosen() == {"path": str(own), "version": "5.1.2"}
    assert chosen(LD_LIBRARY_PATH=other.parent) == {"path": str(other), "version": "5"}


def test_cards_and_those_who_use_them(tmp_path):
    machine = dict(GPUSIM_MACHINE=tmp_path, GPUSIM_DEVICES=3, GPUSIM_STRANGER=1)
    code = (
        "import ctypes; ctypes.CDLL('libcudart.so.13').cudaFree(None); print(flush=True); input()"
    )
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    command = [WITH_SIM, sys.executable, "-c", code]
    with subprocess.Popen(command, env=environment(**machine), **pipes) as other:
        other.stdout.readline()
        result = doctor(tmp_path, sim=True, CUDA_VISIBLE_DEVICES="2,0,9,1", **machine)
        other.communicate(b"\n")
    assert [gpu["cuda_index"] for gpu in result["gpus"]] == [1, None, 0]
    (own,), (stranger,), none = (gpu["processes"] for gpu in result["gpus"])
    assert (own["pid"], stranger["name"], none) == (other.pid, None, [])
    assert own["name"].startswith("python") and stranger["memory_bytes"] == 8192 << 20
    check = result["checks"]["gpus"]
    assert check["status"] == "warning" and "'9' names no GPU" in " ".join(check["notes"])


@pytest.mark.parametrize("release, clashes", [(None, False), ("13.1", False), ("11.8", True)])
def test_whether_nvcc_matters(release, clashes, site, tmp_path):
    install(site, "torch", "13.0")
    if release:
        script = f"#!/bin/sh\necho 'Cuda compilation tools, release {release}, V{release}.89'"
        write(tmp_path / "bin/nvcc", script).chmod(0o755)
    result = doctor(tmp_path, PATH=tmp_path / "bin")
    assert (result["nvcc"]["version"], result["nvcc"]["clashes"]) == (release, clashes)
    assert result["checks"]["nvcc"]["status"] == ("warning" if clashes else "ok")


def test_cores_and_shared_memory(tmp_path):
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        result = doctor(tmp_path, sim=True)
    finally:
        os.sched_setaffinity(0, cores)
    assert result["cores"]["allowed"] == 1 and result["checks"]["cores"]["status"] == "warning"
    assert result["shared_memory"]["bytes"] == shutil.disk_usage("/dev/shm").total


@without_driver
@pytest.mark.parametrize(
    "start, state", [("for (;;) pause();", "hung"), ("raise(SIGSEGV);", "crashed")]
)
def test_a_sick_driver_does_not_stop_the_checks(start, state, tmp_path):
    limit = "1" if state == "hung" else "60"
    result = doctor(
        tmp_path, "--time-limit", limit, LD_LIBRARY_PATH=driver(tmp_path / "lib", start)
    )
    assert (result["driver"]["state"], result["checks"]["driver"]["status"]) == (state, "problem")
    assert result["cores"]["usable"] > 0


@pytest.mark.parametrize(
    "variables, times, words",
    [
        ({"GPUSIM_NO_CUPTI": 1}, "estimated", "No CUPTI"),
        ({"GPUSIM_IGNORE_INJECTION": 1}, "none", "did not load"),
    ],
)
def test_capture_that_falls_short(variables, times, words, tmp_path):
    result = doctor(tmp_path, sim=True, **variables)
    assert result["capture"]["device_times"] == times
    assert words in " ".join(result["checks"]["capture"]["notes"])


def test_a_command_without_its_library(tmp_path):
    text = run(shutil.copy(COMMAND, tmp_path), "doctor", cwd=tmp_path).stdout
    assert "PROBLEM Capture" in " ".join(text.split()) and "libgpuwhy.so is not" in " ".join(
        text.split()
    )


def test_with_no_python_that_runs(tmp_path):
    result = doctor(tmp_path, sim=True, python=shutil.which("false"))
    assert (result["python"]["version"], result["checks"]["python"]["status"]) == (None, "warning")
    assert result["capture"]["device_times"] == "measured"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--python", "no-such-python"], "cannot run no-such-python"),
        (["--time-limit", "soon"], "not a number"),
        (["--lang", "fr"], "en or zh"),
        (["--fast"], "unknown option"),
        (["train.py"], "unexpected argument"),
    ],
)
def test_wrong_usage(arguments, words):
    assert words in gpuwhy("doctor", *arguments, status=2).stderr
