"""Each reason for which a job never uses the GPU, and the cases in which that is not known."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from harness import (
    BUILD,
    COMMAND,
    LIBRARY,
    WITH_SIM,
    Recording,
    compile_program,
    environment,
    eventually,
    gpuwhy,
    record,
    run,
)
from installations import (
    LINKED,
    doubts,
    driver,
    install,
    install_linked_torch,
    library,
    reason,
    record_script,
    without_driver,
    write,
)

either_way = pytest.mark.parametrize("how", ["preload", "run"])
ASK = "import ctypes; ctypes.CDLL(None).cudaGetDeviceCount(ctypes.byref(ctypes.c_int()))\n"
NAMES = {"torch": "PyTorch", "paddle": "PaddlePaddle", "tensorflow": "TensorFlow", "jax": "JAX"}


@either_way
@pytest.mark.parametrize("module", NAMES)
def test_a_cpu_build(module, how, site, tmp_path):
    folder = install(site, module)
    text = reason(record_script(tmp_path, f"import {module}", how=how, sim=True), "cpu_build")
    assert NAMES[module] in text and str(folder) in text and "Simulated A100" in text
    assert "installed over" not in text and "Also in the way" not in text


@pytest.mark.parametrize(
    "module, packages",
    [
        ("torch", ["torch-2.8.0+cpu", "torch-2.7.0+cu126"]),
        ("paddle", ["paddlepaddle-3.1.0", "paddlepaddle_gpu-3.1.0"]),
        ("tensorflow", ["tensorflow-2.19.0", "tensorflow_cpu-2.19.0"]),
        ("jax", ["jaxlib-0.4.20+cuda12.cudnn89", "jaxlib-0.7.0"]),
    ],
)
def test_both_builds_over_each_other(module, packages, site, tmp_path):
    install(site, module, packages=packages)
    text = reason(record_script(tmp_path, f"import {module}", sim=True), "cpu_build")
    assert "installed over" in text and all(package in text for package in packages)


def test_a_cpu_build_ahead_of_a_cuda_build(site, tmp_path):
    install(site, "torch")
    hidden = install(tmp_path / "later", "torch", "13.0")
    path = f"{site}:{hidden.parent}"
    text = reason(record_script(tmp_path, "import torch", sim=True, PYTHONPATH=path), "cpu_build")
    assert f"CUDA build in {hidden}" in text


@pytest.mark.parametrize("used, detail", [("paddle", "cpu_build"), ("torch", "never_asked")])
def test_the_framework_that_does_the_work_decides(used, detail, site, tmp_path):
    work = "import time\ndef train(): time.sleep(0.05)\n"
    install(site, "torch", "13.0", code=work)
    install(site, "paddle", code=work)
    other = "torch" if used == "paddle" else "paddle"
    job = f"import {other}, {used}; {used}.train()"
    text = reason(record_script(tmp_path, job, sim=True), detail)
    assert f"also imported {NAMES[other]}" in text


def test_a_folder_that_is_only_named_like_a_framework_is_none(site, tmp_path):
    write(site / "torch/__init__.py")
    assert "no framework" in reason(
        record_script(tmp_path, "import torch", sim=True), "never_asked"
    )


def test_the_reason_in_chinese_and_without_paths(site, tmp_path):
    install(site, "paddle")
    recording = record_script(tmp_path, "import paddle", sim=True)
    text = gpuwhy("report", "--lang", "zh", "--redact", recording.path).stdout
    assert "GPU 从未被使用。PaddlePaddle 3.1.0 是 CPU 版。" in text and tmp_path.name not in text


def test_the_report_needs_nothing_but_the_recording(site, tmp_path):
    install(site, "paddle")
    recording = record_script(tmp_path, "import paddle", sim=True)
    before = recording.report()
    shutil.rmtree(site)
    assert recording.report() == before
    assert (recording.path / "report.txt").read_text() == recording.brief_text()


@without_driver
@either_way
def test_no_driver(how, site, tmp_path):
    install(site, "torch", "13.0")
    recording = record_script(tmp_path, "import torch", how=how, CUDA_VISIBLE_DEVICES="")
    text = reason(recording, "no_driver")
    assert "libcuda.so.1" in text and "Also in the way: CUDA_VISIBLE_DEVICES is empty" in text


@without_driver
def test_a_container_without_the_gpu(site, tmp_path, monkeypatch):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    install(site, "torch", "13.0")
    text = reason(record_script(tmp_path, "import torch", APPTAINER_CONTAINER="a.sif"), "no_driver")
    assert "container was started without a GPU" in text and "--nv" in text


@without_driver
@pytest.mark.parametrize(
    "start, detail, words",
    [
        ("return 803;", "no_driver", "error 803"),
        ("return 34;", "no_driver", "toolkit's stub"),
        ("return 100;", "no_driver", "offers no GPU"),
        ("raise(SIGSEGV);", None, "crashed"),
        ("for (;;) pause();", None, "did not answer"),
    ],
)
def test_a_driver_that_does_not_start(start, detail, words, site, tmp_path):
    install(site, "torch", "13.0")
    folder = driver(tmp_path / "lib", start)
    recording = record_script(tmp_path, "import torch", how="run", LD_LIBRARY_PATH=folder)
    assert words in reason(recording, detail)


def test_the_stub_ahead_of_the_driver(site, tmp_path):
    install(site, "torch", "13.0")
    stubs = driver(tmp_path / "stubs", "return 34;")
    recording = record_script(tmp_path, "import torch", LD_LIBRARY_PATH=f"{stubs}:{BUILD}/sim")
    assert f"Take {stubs} out of LD_LIBRARY_PATH" in reason(recording, "missing_library")


@either_way
@pytest.mark.parametrize("job", ["import torch", "import torch\n" + ASK], ids=["quiet", "refused"])
def test_a_driver_that_is_too_old(job, how, site, tmp_path):
    install(site, "torch", "13.0")
    recording = record_script(tmp_path, job, how=how, sim=True, GPUSIM_DRIVER_VERSION=12040)
    text = reason(recording, "driver_too_old")
    assert "up to 12.4" in text and "CUDA 13.0" in text and "580" in text


def test_an_older_minor_version_of_the_driver_will_do(site, tmp_path):
    install(site, "torch", "13.2")
    recording = record_script(tmp_path, "import torch", sim=True, GPUSIM_DRIVER_VERSION=13000)
    reason(recording, "never_asked")


@either_way
def test_a_linked_library_that_is_missing(how, site, tmp_path):
    install_linked_torch(site).unlink()
    recording = record_script(tmp_path, "import torch", how=how, sim=True, status=1)
    text = reason(recording, "missing_library")
    assert f"{LINKED} is missing" in text and "libtorch_cuda.so needs it" in text


@pytest.mark.parametrize("versioned", [False, True])
def test_a_linked_library_that_is_shadowed(versioned, site, tmp_path):
    good = install_linked_torch(site, versioned)
    old = library(tmp_path / "old" / LINKED, "void cusparseOld(void) {}")
    options = dict(sim=True, status=1, LD_LIBRARY_PATH=old.parent)
    text = reason(record_script(tmp_path, "import torch", **options), "missing_library")
    assert all(word in text for word in ("shadowed", str(old), str(good), "cusparseNew"))
    assert f"Take {old.parent} out of LD_LIBRARY_PATH" in text


def test_another_copy_that_serves_is_no_fault(site, tmp_path):
    (tmp_path / "other").mkdir()
    shutil.copy(install_linked_torch(site), tmp_path / "other")
    options = dict(sim=True, LD_LIBRARY_PATH=tmp_path / "other")
    reason(record_script(tmp_path, "import torch", **options), "never_asked")


@pytest.mark.parametrize("fault", ["wrong version", "damaged"])
def test_a_linked_library_that_will_not_do(fault, site, tmp_path):
    needed = install_linked_torch(site, versioned=True)
    if fault == "damaged":
        needed.write_bytes(needed.read_bytes()[:40])
    else:
        library(needed, "void cusparseOld(void) {}", f"-Wl,--version-script,{site}/versions")
    recording = record_script(tmp_path, "import torch", sim=True, status=1)
    assert fault in reason(recording, "missing_library")


def test_a_library_that_tensorflow_opens_by_name(site, tmp_path):
    folder = install(site, "tensorflow", "13.0")
    runpath = "-Wl,-rpath,$ORIGIN/lib"
    library(folder / "libtensorflow_framework.so.2", "", runpath)
    for name in (
        "cublas.so.13",
        "cublasLt.so.13",
        "cufft.so.12",
        "cusolver.so.12",
        "cusparse.so.12",
    ):
        library(folder / f"lib/lib{name}")
    text = reason(record_script(tmp_path, "import tensorflow", sim=True), "missing_library")
    assert "libcudnn.so.5 is missing" in text and "and-cuda" in text
    copy = library(site / "nvidia/cudnn/lib/libcudnn.so.5")
    text = reason(record_script(tmp_path, "import tensorflow", sim=True), "missing_library")
    assert f"Add {copy.parent} to LD_LIBRARY_PATH" in text
    found = dict(sim=True, LD_LIBRARY_PATH=copy.parent)
    reason(record_script(tmp_path, "import tensorflow", **found), "never_asked")


def test_an_import_error_outside_any_framework_is_recorded_unasked(site, tmp_path):
    needed = library(tmp_path / "gone/libcudart.so.7")
    library(site / "extension.so", "", needed)
    needed.unlink()
    options = dict(status=1, LD_PRELOAD=LIBRARY, PYTHONPATH=site)
    job = run(sys.executable, "-c", "import extension", cwd=tmp_path, **options)
    (folder,) = tmp_path.glob("gpuwhy-*")
    assert "libcudart.so.7 is missing" in reason(Recording(folder, job), "missing_library")


def test_an_error_that_the_job_gets_over_is_no_reason(site, tmp_path):
    install(site, "torch", "13.0")
    job = """import ctypes, torch, traceback
try: ctypes.CDLL('libnvinfer.so.1')
except OSError: traceback.print_exc()
"""
    reason(record_script(tmp_path, job, sim=True), "never_asked")


@either_way
@pytest.mark.parametrize("value", ["", "-1", "1", "cuda:0", "GPU-nothing"])
def test_a_variable_that_hides_every_gpu(value, how, site, tmp_path):
    install(site, "torch", "13.0")
    recording = record_script(
        tmp_path, "import torch", how=how, sim=True, CUDA_VISIBLE_DEVICES=value
    )
    text = reason(recording, "hidden_by_env")
    assert (f"'{value}'" if value else "is empty") in text and "offers one GPU" in text
    assert recording.report()["findings"][0]["site"] is None


@pytest.mark.parametrize(
    "rest",
    ["", ASK, ASK + "os.environ['CUDA_VISIBLE_DEVICES'] = '0'"],
    ids=["", "asks", "too late"],
)
def test_a_variable_that_the_script_sets(rest, site, tmp_path):
    install(site, "torch", "13.0")
    job = "import os, torch\nos.environ['CUDA_VISIBLE_DEVICES'] = ''\n" + rest
    recording = record_script(tmp_path, job, sim=True, CUDA_VISIBLE_DEVICES="0")
    assert "job.py:2" in reason(recording, "hidden_by_env")
    assert recording.report()["findings"][0]["site"]["line"] == 2


def test_a_variable_that_the_script_takes_away_hides_nothing(site, tmp_path):
    install(site, "torch", "13.0")
    job = "import os, torch\ndel os.environ['CUDA_VISIBLE_DEVICES']\n" + ASK
    reason(record_script(tmp_path, job, sim=True, CUDA_VISIBLE_DEVICES=""), "never_asked")


def test_jax_told_to_use_the_cpu(site, tmp_path):
    install(site, "jax", "13")
    job = "import os; os.environ['JAX_PLATFORMS'] = 'cpu'; import jax"
    assert "JAX_PLATFORMS" in reason(record_script(tmp_path, job, sim=True), "hidden_by_env")


@either_way
@pytest.mark.parametrize("rest, words", [("", "never started CUDA"), (ASK, "launched no kernel")])
def test_a_gpu_that_was_never_asked_for(rest, words, how, site, tmp_path):
    install(site, "torch", "13.0")
    text = reason(
        record_script(tmp_path, "import torch\n" + rest, how=how, sim=True), "never_asked"
    )
    assert words in text and ".to('cuda')" in text


def test_a_job_that_fails_first_is_not_told_to_move_its_model(site, tmp_path):
    install(site, "torch", "13.0")
    text = reason(record_script(tmp_path, "import torch; 1/0", sim=True, status=1), "never_asked")
    assert "The job failed" in text and ".to('cuda')" not in text


def test_a_launcher_is_not_taken_for_the_job(site, tmp_path):
    install(site, "torch", "13.0")
    write(tmp_path / "rank.py", "import torch\n" + ASK)
    job = """import os, subprocess, sys, torch
subprocess.run([sys.executable, 'rank.py'], env={**os.environ, 'CUDA_VISIBLE_DEVICES': '5'})
"""
    assert "'5'" in reason(record_script(tmp_path, job, sim=True), "hidden_by_env")


FALLS_BACK = """#include <cuda_runtime_api.h>
int main(int argc, char **argv) {
    int count = 0;
    return argc > 1 && argv[1][0] && cudaGetDeviceCount(&count) != cudaSuccess;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    return compile_program(write(folder / "program.c", FALLS_BACK), folder / "program", cuda=True)


@either_way
@pytest.mark.parametrize(
    "arguments, variables, detail",
    [
        ([], {}, "never_asked"),
        (["ask"], {"CUDA_VISIBLE_DEVICES": ""}, "hidden_by_env"),
        (["ask"], {"GPUSIM_DRIVER_VERSION": 12040}, "driver_too_old"),
        (["ask"], {"GPUSIM_DEVICES": 0}, "no_driver"),
    ],
)
def test_a_c_program(arguments, variables, detail, how, program, tmp_path):
    status = len(arguments)
    recording = record(
        program, *arguments, cwd=tmp_path, how=how, sim=True, status=status, **variables
    )
    assert ("program.c:4" in reason(recording, detail)) == bool(arguments)


OLD_DRIVER = """#include <dlfcn.h>
#include <stdlib.h>
int cuInit(unsigned flags) { return !dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_LAZY); }
int cuDriverGetVersion(int *version) { *version = 11040; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
"""


@without_driver
@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
def test_a_program_with_the_static_runtime(tmp_path):
    source = "__global__ void idle() {}\nint main() { idle<<<1, 1>>>(); }"
    run("nvcc", write(tmp_path / "static.cu", source), "-o", "static", cwd=tmp_path)
    job = run("./static", cwd=tmp_path, LD_PRELOAD=LIBRARY)
    (folder,) = tmp_path.glob("gpuwhy-*")
    reason(Recording(folder, job), "no_driver")
    old = library(tmp_path / "old/libcuda.so.1", OLD_DRIVER).parent
    assert "up to 11.4" in reason(
        record("./static", cwd=tmp_path, LD_LIBRARY_PATH=old), "driver_too_old"
    )


@pytest.mark.parametrize("name, is_recorded", [("libcudart.so.7", True), ("libcurl.so.77", False)])
def test_a_program_that_the_loader_will_not_start(name, is_recorded, tmp_path):
    needed = library(tmp_path / "gone" / name)
    source = write(tmp_path / "main.c", "int main(void) { return 0; }")
    compile_program(source, tmp_path / "main", "-Wl,--no-as-needed", needed)
    needed.unlink()
    job = run(COMMAND, "run", "--", "./main", cwd=tmp_path, status=127)
    folders = list(tmp_path.glob("gpuwhy-*"))
    assert len(folders) == is_recorded
    if is_recorded:
        assert f"{name} is missing" in reason(Recording(folders[0], job), "missing_library")


START_UNSEEN = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)\n"


@pytest.mark.parametrize(
    "job, variables, words",
    [
        (START_UNSEEN, {"GPUSIM_IGNORE_INJECTION": 1}, "ignores CUDA_INJECTION64_PATH"),
        (START_UNSEEN, {"CUDA_INJECTION64_PATH": "none"}, "named another library"),
        ("import os; del os.environ['CUDA_INJECTION64_PATH']\n" + START_UNSEEN, {}, "was unset"),
        (START_UNSEEN, {"GPUSIM_NO_CUPTI": 1}, "No libcupti"),
    ],
)
def test_capture_that_may_have_failed(job, variables, words, site, tmp_path):
    install(site, "paddle")
    assert words in doubts(record_script(tmp_path, "import paddle\n" + job, sim=True, **variables))


@pytest.mark.parametrize(("module", "how"), [("torch", "preload"), ("os", "run")])
def test_a_grandchild_outside_the_recording(module, how, site, tmp_path):
    install(site, "torch", "13.0")
    write(tmp_path / "child.py", START_UNSEEN + "import sys, time; time.sleep(int(sys.argv[1]))")
    # It is found by polling, so a slow machine gets a longer-lived one.
    for seconds in (1, 5, 30):
        job = f"""import subprocess, threading, {module}
command = '{sys.executable} child.py {seconds}; true'
options = dict(shell=True, env={{'LD_LIBRARY_PATH': '{BUILD}/sim'}})
threading.Thread(target=subprocess.run, args=[command], kwargs=options).start()
"""
        shutil.rmtree(tmp_path / "recording", ignore_errors=True)
        recording = record_script(tmp_path, job, how=how, sim=True)
        if recording.report()["verdict"] == "inconclusive":
            break
    assert "without gpuwhy" in doubts(recording)


def test_a_launcher_that_hands_the_job_on(tmp_path):
    shutil.copy(shutil.which("true"), tmp_path / "sbatch")
    job = "import subprocess; subprocess.run('./sbatch')"
    assert "not in this recording" in doubts(record_script(tmp_path, job, how="run", sim=True))


def test_a_job_with_files_of_its_own(site, tmp_path):
    """Seen from outside, it has a CUDA build that was never asked for anything."""
    sandbox = ("unshare", "--map-root-user", "--mount")
    if run(*sandbox, "true", cwd=tmp_path, status=None).returncode:
        pytest.skip("mount namespaces are not allowed here")
    install(site, "torch", "13.0")
    install(tmp_path / "image", "torch")
    script = f"mount --bind image {site} && exec {sys.executable} -c 'import torch'"
    options = dict(cwd=tmp_path, how="run", sim=True, PYTHONPATH=site)
    recording = record(*sandbox, "sh", "-c", script, **options)
    assert "Start gpuwhy inside it" in doubts(recording)


def test_a_job_that_is_left_running_may_yet_use_the_gpu(site, tmp_path):
    install(site, "torch", "13.0")
    job = """import os, sys, torch
ready, tell = os.pipe()
if os.fork():
    os.read(ready, 1)
else:
    os.write(tell, b'.')
    os.closerange(1, 3)
    sys.stdin.read()
"""
    recording = Recording(tmp_path / "recording", None)
    command = [WITH_SIM, COMMAND, "run", "-o", recording.path, "--", sys.executable, "-c", job]
    variables = environment(PYTHONPATH=site)
    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE) as supervisor:
        assert supervisor.wait() == 0
    assert "still running" in doubts(recording)


def test_a_build_for_another_makers_gpu(site, tmp_path):
    version = install(site, "torch") / "version.py"
    version.write_text(version.read_text().replace("hip = None", "hip = '6.4'"))
    assert "another maker" in doubts(record_script(tmp_path, "import torch"))


def test_a_command_that_is_neither_python_nor_cuda(tmp_path):
    assert "No recorded process" in doubts(record("true", cwd=tmp_path, how="run"))


def killed(folder, signal_number, how="run"):
    job = f"import os, torch; os.kill(os.getpid(), {signal_number})"
    recording = record_script(folder, job, how=how, sim=True, status=None)
    assert recording.job.returncode in (-signal_number, 128 + signal_number)
    eventually((recording.path / "report.txt").exists)
    return recording


@either_way
@pytest.mark.parametrize("signal_number", [signal.SIGTERM.value, signal.SIGKILL.value])
def test_a_killed_job_gets_a_reason_that_would_have_lasted(signal_number, how, site, tmp_path):
    install(site, "torch")
    recording = killed(tmp_path, signal_number, how)
    reason(recording, "cpu_build")
    assert not recording.report()["capture"]["complete"]


def test_a_killed_job_may_have_been_about_to_ask(site, tmp_path):
    install(site, "torch", "13.0")
    assert "SIGKILL" in doubts(killed(tmp_path, signal.SIGKILL.value))


def test_a_growing_or_cut_recording_has_no_verdict(site, tmp_path):
    install(site, "paddle")
    recording = Recording(tmp_path / "recording", None)
    variables = environment(LD_PRELOAD=LIBRARY, GPUWHY_OUTPUT=recording.path, PYTHONPATH=site)
    command = [sys.executable, "-c", "import paddle; input()"]
    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE) as job:
        events = eventually(lambda: next(recording.path.glob("*/events.gpuwhy"), None))
        eventually(lambda: events.stat().st_size)
        assert "still being written" in doubts(recording)
        job.communicate(b"\n")
    reason(recording, "cpu_build")
    cut = tmp_path / "cut/events.gpuwhy"
    cut.parent.mkdir()
    cut.write_bytes(events.read_bytes()[:-1])
    assert "cut off" in doubts(Recording(cut, None))


WORK = """#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    int barrier[2]; /* ranks that followed each other would be separate runs */
    if (pipe(barrier))
        return 1;
    for (char rank[] = "0"; rank[0] < '2'; rank[0]++) {
        if (fork() == 0) {
            void *memory = NULL;
            setenv("RANK", rank, 1);
            setenv("RANK", "7", 0);
            exit(cudaMalloc(&memory, 8) || cudaMemset(memory, 0, 8) || cudaDeviceSynchronize() ||
                 close(barrier[1]) || read(barrier[0], rank, 1));
        }
    }
    close(barrier[1]);
    while (wait(NULL) > 0)
        continue;
}
"""


def test_a_rank_that_is_set_after_a_fork_outranks_slurms(tmp_path):
    work = compile_program(write(tmp_path / "work.c", WORK), tmp_path / "work", cuda=True)
    recording = record(work, cwd=tmp_path, sim=True, SLURM_PROCID=5)
    assert [device["rank"] for device in recording.report()["devices"]] == [0, 1]


def test_changing_the_environment_works_as_it_does_without_gpuwhy(tmp_path):
    code = """import ctypes, json
libc = ctypes.CDLL(None, use_errno=True)
libc.getenv.restype = ctypes.c_char_p
name, entry, long = b'CUDA_VISIBLE_DEVICES', b'CUDA_VISIBLE_DEVICES=a\\nb', b'9' * 5000
calls = [('setenv', None, b'', 1), ('setenv', b'a=b', b'', 1), ('unsetenv', None),
         ('putenv', entry), ('setenv', name, b'1', 0), ('setenv', name, long, 1),
         ('putenv', name), ('clearenv',)]
print(json.dumps([[getattr(libc, call)(*rest), ctypes.get_errno(), str(libc.getenv(name))]
                  for call, *rest in calls]))
"""
    plain = json.loads(run(sys.executable, "-c", code, cwd=tmp_path).stdout)
    assert json.loads(record_script(tmp_path, code).job.stdout) == plain
    assert plain[3][2] == plain[4][2] != plain[5][2]
