"""However a job ends, or fails to, the report has what came before and says so."""

import os
import signal

import pytest
from harness import PROGRAMS, marked_line, record
from live import line_of, running, stalls, started


def names_signals(how):
    """Before Linux 6.15, only a parent is sure to learn the signal."""
    return how == "run" or tuple(map(int, os.uname().release.split(".")[:2])) >= (6, 15)


@pytest.mark.parametrize("how", ["preload", "run"])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT", "SIGSEGV"])
def test_a_fatal_signal_is_named_and_loses_only_the_last_moments(long_job, tmp_path, how, name):
    with running(long_job, tmp_path, how=how) as live:
        before = live.run_for(20)
        if name != "SIGSEGV":
            os.kill(live.pid, signal.Signals[name])
        report = live.finish("c" if name == "SIGSEGV" else "")
    assert live.job.returncode == -signal.Signals[name]
    ended = report["capture"]["ended"]
    assert (ended["how"], report["capture"]["complete"]) == ("killed", False)
    if names_signals(how):
        assert ended["signal"] == name and name in live.text()
    assert report["devices"][0]["kernels"] >= before["devices"][0]["kernels"]
    assert report["findings"][0]["site"]["line"] == line_of("sleep")
    assert not stalls(report)


@pytest.mark.parametrize("how", ["preload", "run"])
@pytest.mark.parametrize(("order", "status"), [("q", 0), ("f", 5)])
def test_the_exit_status_is_given(long_job, tmp_path, how, order, status):
    with running(long_job, tmp_path, how=how) as live:
        capture = live.finish(order)["capture"]
    assert capture["ended"] == {"how": "exited", "status": status, "signal": None}
    assert capture["complete"]
    assert ("exited with status 5" if status else "ended normally") in live.text()


def check_hang(report):
    (stall,) = stalls(report)
    assert stall == report["findings"][-1]
    assert stall["site"]["line"] == line_of("hang") and stall["stalled_ns"] >= 2e9
    places = {
        (thread["call"], thread["target"], thread["site"]["line"]) for thread in stall["threads"]
    }
    assert places == {("sem_wait", None, line_of("hang")), ("read", "pipe", line_of("helper"))}
    (device,) = report["devices"]
    assert not device["worst_stalls"] or device["worst_stalls"][0]["idle_ns"] < stall["stalled_ns"]


@pytest.mark.parametrize(
    "variables", [{}, {"GPUWHY_DEVICE_WINDOWS": "500ms/1s"}, {"GPUWHY_CUPTI": "none"}], ids=str
)
def test_a_hang_names_each_threads_call_and_line(long_job, tmp_path, variables):
    with running(long_job, tmp_path, **variables) as live:
        live.run_for(20)
        live.tell("h")
        check_hang(
            live.report_when(lambda report: any(len(it["threads"]) > 1 for it in stalls(report)))
        )
        live.job.kill()
        check_hang(live.finish())
    text = " ".join(live.text().split())
    assert "Stalled: The GPU has had no work" in text
    assert f"in sem_wait at long_job.c:{line_of('hang')}" in text


def test_a_kernel_that_never_ends_is_told_from_an_idle_gpu(long_job, tmp_path):
    with running(long_job, tmp_path) as live:
        live.run_for(20)
        live.tell("k")
        (stall,) = stalls(live.report_when(stalls))
    assert stall["threads"][0]["call"] == "cuStreamSynchronize"
    assert stall["site"]["line"] == line_of("endless kernel")
    assert "unfinished work" in stall["evidence"][0]


def test_a_long_tail_before_a_normal_exit_is_no_hang(long_job, tmp_path):
    with running(long_job, tmp_path) as live:
        live.run_for(20)
        assert not stalls(live.finish("t"))


@pytest.mark.frameworks
def test_a_hung_loader_is_followed_into_its_worker_before_and_after_ctrl_c(tmp_path):
    script = PROGRAMS / "hanging_loader.py"
    with started(("python", script), tmp_path, how="run") as live:
        during = live.report_when(
            lambda report: any(
                it["stalled_ns"] > 6e9
                and (it["site"] or {}).get("line") == marked_line(script, "loop")
                for it in stalls(report)
            )
        )
        os.kill(live.pid, signal.SIGINT)
        after = live.finish()
    assert after["capture"]["ended"]["signal"] == "SIGINT"
    for (stall,) in (stalls(during), stalls(after)):
        loop, *others = stall["threads"]
        assert (loop["call"], loop["site"]["line"]) == ("poll", marked_line(script, "loop"))
        (worker,) = (it for it in others if it["pid"] == it["tid"] != live.pid)
        assert worker["call"].startswith("sem_")
        assert worker["site"]["line"] == marked_line(script, "worker")


def test_polling_a_value_on_the_gpu_is_no_progress(long_job, tmp_path):
    with running(long_job, tmp_path) as live:
        live.run_for(20)
        live.tell("m")
        (stall,) = stalls(live.report_when(stalls))
    assert stall["site"]["line"] == line_of("polling")


def test_a_failure_that_a_retry_gets_over_is_not_the_jobs_end(long_job, tmp_path):
    script = 'echo f | "$0" 1 100 0 || echo q | "$0" 1 100 0'
    capture = record("sh", "-c", script, long_job, cwd=tmp_path, how="run", sim=True).report()[
        "capture"
    ]
    assert capture["ended"] == {"how": "exited", "status": 0, "signal": None}
    assert "failed or was killed, and the job went on" in " ".join(capture["notes"])
