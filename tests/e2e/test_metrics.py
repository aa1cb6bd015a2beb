"""`gpuwhy top --prometheus`."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import time

import pytest
from harness import BUILD, COMMAND, PROGRAMS, WITH_SIM, compile_program, environment, gpuwhy
from live import running
from watching import metrics_when, top


@contextlib.contextmanager
def exporting(folder, *arguments):
    with top("--prometheus", "gpuwhy.prom", *arguments, cwd=folder) as process:
        yield process, folder / "gpuwhy.prom"


def has_steps(metrics):
    return metrics.select("step_seconds")


def test_the_figures_add_up_and_carry_the_labels_of_dcgm_exporter(long_job, tmp_path):
    program = shutil.copy(long_job, tmp_path / 'a"b\\c\nd')
    cards = {"GPUSIM_DEVICES": 4, "CUDA_VISIBLE_DEVICES": 2}
    with running(program, tmp_path, **cards) as live, exporting(tmp_path) as (process, path):
        metrics = metrics_when(path, lambda now: now.select("step_seconds", gpu="2")).check()
        with path.open() as earlier:
            text = earlier.read()
            metrics_when(path, lambda now: now.text != text)
            earlier.seek(0)
            assert earlier.read() == text
        (tmp_path / "usual").touch()
        assert path.stat().st_mode == (tmp_path / "usual").stat().st_mode
        (device,) = live.finish("q")["devices"]
        assert (process.wait(60), process.stdout.read()) == (0, "")
    assert not list(tmp_path.glob("gpuwhy.prom*"))

    ((labels, idle),) = metrics.select("idle_ratio")
    assert labels.pop("recording") in os.listdir(live.path)
    assert labels == {
        "Hostname": socket.gethostname(),
        "gpu": "2",
        "UUID": device["uuid"],
        "cuda": "0",
    }
    assert sum(share for _, share in metrics.select("idle_cause_ratio")) == pytest.approx(idle)
    assert 0 < metrics.value("idle_cause_ratio", cause="host_wait") <= idle < 1
    assert metrics.value("step_seconds") >= 0.01
    assert metrics.value("recording", program='a"b\\c\ufffdd') == 1
    assert 0 < metrics.value("updated_timestamp_seconds") <= time.time()


def test_a_mig_instance_is_labelled_with_its_card(long_job, tmp_path):
    instance = {"GPUSIM_MIG": 3, "CUDA_VISIBLE_DEVICES": "MIG-6d696701"}
    with running(long_job, tmp_path, **instance), exporting(tmp_path) as (_, path):
        metrics = metrics_when(path, lambda now: now.select("step_seconds", gpu="0")).check()
    ((labels, _),) = metrics.select("step_seconds")
    assert (labels["UUID"][:4], labels["GPU_I_ID"]) == ("GPU-", "8")


def test_a_hung_job_has_no_step_time(long_job, tmp_path):
    with running(long_job, tmp_path) as live, exporting(tmp_path) as (_, path):
        metrics_when(path, has_steps)
        live.tell("h")
        metrics = metrics_when(path, lambda now: now.value("state", state="paused")).check()
    assert not has_steps(metrics)
    assert metrics.value("idle_ratio") == 1
    assert metrics.value("stalled_seconds") >= 2


def test_figures_go_when_the_collector_stops_and_follow_finds_the_next_job(long_job, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    with exporting(tmp_path, "--follow", "first/recording") as (process, path):
        assert not metrics_when(path, bool).check().samples
        with running(long_job, first) as live:
            metrics_when(path, has_steps)
            (own_folder,) = live.path.iterdir()
            collector = int(own_folder.name.rpartition("-")[2])
            os.kill(collector, signal.SIGSTOP)
            try:
                metrics = metrics_when(path, lambda now: now.value("recording") == 0).check()
            finally:
                os.kill(collector, signal.SIGCONT)
            assert {name for name, *_ in metrics.samples} == {
                "recording",
                "updated_timestamp_seconds",
            }
            metrics_when(path, has_steps)
            live.finish("q")
        assert not has_steps(metrics_when(path, lambda now: now.value("recording") == 0))
        with running(shutil.copy(long_job, second), first):
            metrics_when(path, lambda now: now.value("recording", program="second"))
        assert process.poll() is None


def test_each_rank_has_its_own_figures_and_the_late_one_is_shown(tmp_path):
    libraries = (f"-L{BUILD}/sim", "-lnccl")
    program = compile_program(PROGRAMS / "ranks.c", tmp_path / "ranks", *libraries, cuda=True)
    command = [WITH_SIM, COMMAND, "run", "-o", "out", "--", program, "1", "sleep", "1000000"]
    job = {"WORLD_SIZE": 2, "GPUSIM_DEVICES": 2, "TORCHELASTIC_RUN_ID": f"top{os.getpid()}"}

    def shows_the_wait(now):
        late = now.value("idle_cause_ratio", rank="1", gpu="1", cause="host_wait") or 0
        return late > 0.5 and (now.value("collective_ratio", rank="0", gpu="0") or 0) > 0.5

    def start(rank):
        variables = environment(RANK=rank, LOCAL_RANK=rank, **job)
        return subprocess.Popen(command, cwd=tmp_path, env=variables, stderr=subprocess.DEVNULL)

    ranks = [start(0), start(1)]
    try:
        with exporting(tmp_path, "out") as (_, path):
            metrics_when(path, shows_the_wait).check()
        shown = gpuwhy("top", "--once", "out", cwd=tmp_path).stdout
    finally:
        for rank in ranks:
            rank.terminate()
            rank.wait()
    rows = [line.split(",")[0] for line in shown.splitlines() if line.startswith("rank ")]
    assert rows == ["rank 0", "rank 1"]


def test_only_its_own_file_is_replaced(sleepy, tmp_path):
    def once(name, status):
        return gpuwhy(
            "top", "--once", "--prometheus", name, sleepy.path, cwd=tmp_path, status=status
        )

    (tmp_path / "train.py").write_text("print()\n")
    assert "will not be replaced" in once("train.py", 1).stderr
    assert (tmp_path / "train.py").read_text() == "print()\n"
    assert "will not be replaced" in once(".", 1).stderr
    assert "cannot write missing/a.prom: No such file" in once("missing/a.prom", 1).stderr
    once("a.prom", 0)
    once("a.prom", 0)
    metrics = metrics_when(tmp_path / "a.prom", bool).check()
    assert (metrics.value("recording"), has_steps(metrics)) == (0, [])
