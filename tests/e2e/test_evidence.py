"""A verdict needs enough of the run to have been seen, and gpuwhy sees as much as it can."""

import json
import os
import signal
import time

import pytest
from harness import gpuwhy
from live import running
from timeline import Timeline
from trace_files import Bench, kineto
from training import run_job, script, shell_words, steps


def expect_no_verdict(path, reason):
    report = json.loads(gpuwhy("report", "--json", path).stdout)
    assert report["verdict"] == "inconclusive"
    assert not [found for found in report["findings"] if found["idle_ns"]]
    assert report["inconclusive"]["reason"] == reason
    result = gpuwhy("report", "--fail-if-idle", 50, path, status=1)
    assert result.stdout.split("\n\n")[1].startswith("Inconclusive: ")
    assert report["inconclusive"]["text"] in result.stderr


def test_a_job_that_failed_before_it_trained(tmp_path):
    job = script(tmp_path, "train(40, 0.0001, 0.002); raise FileNotFoundError('data.yaml')")
    expect_no_verdict(run_job(tmp_path, *job, status=1).path, "ended_early")


def test_a_job_that_failed_after_it_trained_is_judged(tmp_path):
    job = script(tmp_path, "train(60, 0.02); sys.exit(1)")
    assert run_job(tmp_path, *job, status=1).report()["verdict"] == "gpu_starved"


def test_a_window_of_microseconds(tmp_path):
    job = Timeline()
    for step in range(10):
        job.range(f"ProfilerStep#{step}", 100 + 40 * step, 39)
        job.launch(120 + 40 * step, 2)
    expect_no_verdict(Bench(tmp_path).write(kineto(job)), "too_little_work")


def test_a_gpu_process_that_was_not_recorded_leaves_the_job_inconclusive(tmp_path):
    job = shell_words(script(tmp_path, "train(20)"))
    unrecorded = f"env -u LD_PRELOAD -u CUDA_INJECTION64_PATH {job}".split()
    launcher = f"import subprocess; subprocess.run({unrecorded})"
    report = run_job(tmp_path, *script(tmp_path, launcher, "launch.py")).report()
    assert report["verdict"] == "inconclusive"


def test_time_in_which_the_job_was_stopped_is_neither_busy_nor_idle(long_job, tmp_path):
    with running(long_job, tmp_path, kernel_us=20000, sleep_us=0) as live:
        before = steps(live.run_for(10))
        os.kill(live.pid, signal.SIGSTOP)
        time.sleep(3)
        assert not any(found["cause"] == "stalled" for found in live.report()["findings"])
        os.kill(live.pid, signal.SIGCONT)
        live.run_for(before + 40)
        report = live.finish("q")
    stops = [spot for spot in report["capture"]["unseen"] if spot["reason"] == "stopped"]
    assert max(spot["to_ns"] - spot["from_ns"] for spot in stops) > 2.5e9
    assert report["devices"][0]["unseen_ns"] > 2.5e9 > report["devices"][0]["idle_ns"]


def test_a_training_thread_is_recorded_however_many_came_before_it(tmp_path):
    body = """
        import ctypes, threading, tiny_cuda
        never, written = threading.Event(), threading.Semaphore(0)
        def crowd():
            os.write(1, b".")
            written.release()
            never.wait()
        for _ in range(400):
            threading.Thread(target=crowd, daemon=True).start()
            written.acquire()
        def late():
            tiny_cuda.driver.cuCtxSetCurrent(tiny_cuda.context)
            train(40, 0.02)
        threading.Thread(target=late).start()
    """
    report = run_job(tmp_path, *script(tmp_path, body)).report()
    assert report["verdict"] == "gpu_starved"
    assert report["findings"][0]["site"]["function"] == "train"


@pytest.mark.parametrize("limit", ["--as=10000000000", "--nofile=128"])
def test_a_training_process_is_recorded_however_many_came_before_it(tmp_path, limit):
    job = shell_words(script(tmp_path, "train(40, 0.02)"))
    command = f'for i in $(seq 80); do sleep 60 & all="$all $!"; done; sleep 0.5; {job}; kill $all'
    report = run_job(tmp_path, "sh", "-c", command, outside=("prlimit", limit)).report()
    assert report["devices"][0]["kernels"] == 40
    assert report["verdict"] == "gpu_starved"


def test_a_training_process_that_cannot_join_leaves_the_job_inconclusive(tmp_path):
    healthy = shell_words(script(tmp_path, "train(30)", "check.py"))
    starved = shell_words(script(tmp_path, "train(150, 0.02)"))
    recording = run_job(tmp_path, "sh", "-c", f"{healthy}; prlimit --fsize=1000000 {starved}; :")
    expect_no_verdict(recording.path, "missed_processes")


@pytest.mark.frameworks
def test_a_job_that_failed_while_it_loaded_its_model_slowly(tmp_path):
    code = """if True:
        import time, torch
        layers = []
        for _ in range(60):
            time.sleep(0.05)
            layers.append(torch.nn.Linear(64, 64).cuda().half())
        raise MemoryError
    """
    expect_no_verdict(run_job(tmp_path, "python", "-c", code, status=1).path, "ended_early")


def test_a_stop_is_not_estimated_as_work(long_job, tmp_path):
    with running(long_job, tmp_path, kernel_us=200_000, sleep_us=1000, GPUSIM_NO_CUPTI=1) as live:
        before = steps(live.run_for(3))
        os.kill(live.pid, signal.SIGSTOP)
        time.sleep(5)
        os.kill(live.pid, signal.SIGCONT)
        live.run_for(before + 5)
        (device,) = live.finish("q")["devices"]
    assert device["unseen_ns"] > 4.5e9
