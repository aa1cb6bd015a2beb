"""The command line, and `gpuwhy run` as the job's parent."""

import json
import re
import signal
import subprocess
import time

import pytest
from harness import COMMAND, LIBRARY, WITH_SIM, Recording, environment, gpuwhy, record, run


def test_help_and_version():
    assert re.fullmatch(r"gpuwhy \d+\.\d+\.\d+\n", gpuwhy("--version").stdout)
    for command in ("run", "report", "diff", "export"):
        assert f"gpuwhy {command}" in gpuwhy("--help").stdout
        assert gpuwhy(command, "--help").stdout.startswith(f"Usage: gpuwhy {command}")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "Usage"),
        (["frobnicate"], "frobnicate"),
        (["report", "--jsonn"], "--jsonn"),
        (["report", "-x"], "-x"),
        (["report", "--fail-if-idle"], "--fail-if-idle needs a value"),
        (["report", "--fail-if-idle", "101"], "from 0 to 100, not '101'"),
        (["report", "--fail-if-idle", "recording"], "not 'recording'"),
        (["diff"], "two paths"),
        (["diff", "a"], "but got 1"),
        (["diff", "a", "b", "c"], "but got 3"),
        (["diff", "--fail-if-idle", "5", "a", "b"], "unknown option --fail-if-idle"),
        *(
            (["diff", "--fail-if-slower", bad, "a", "b"], f"0 or more, not '{bad}'")
            for bad in ("", "%", "-1", "5x", "5%%", "nan", "inf", "1e999")
        ),
        (["run"], "no command"),
        (["run", "-o"], "-o needs a value"),
        (["export", "--from", "soon"], "soon"),
        (["export", "--from", "nan"], "nan"),
        (["export", "--from", "2", "--to", "1"], "earlier"),
        (["collect"], "gpuwhy run"),
    ],
)
def test_wrong_usage(arguments, complaint):
    assert complaint in gpuwhy(*arguments, status=2).stderr


def test_the_text_report_has_its_parts_in_order(sleepy):
    text = sleepy.text()
    parts = [
        "gpuwhy: hooked on Simulated",
        "of start-up excluded",
        "GPU idle",
        "The whole run",
        "█",
        "Each ",
    ]
    parts += ["GPU working", "Evidence", "Fix: ", "simulated GPU", "No events lost"]
    positions = [text.index(part) for part in parts]
    assert positions == sorted(positions)
    assert max(map(len, text.splitlines())) <= 80


def test_the_json_report_has_the_documented_fields(sleepy):
    report = sleepy.report()
    assert report["schema"] == 1
    capture = report["capture"]
    assert (capture["device_times"], capture["complete"]) == ("measured", True)
    assert (capture["simulated"], capture["lost_events"]) == (True, 0)
    (device,) = report["devices"]
    assert (device["rank"], device["index"]) == (None, 0)
    steady = device["steady"]
    assert steady["step_ns"] == steady["window_ns"] // steady["steps"]
    assert all(ns <= device["causes"][cause] for cause, ns in steady["causes"].items())
    finding = report["findings"][0]
    assert finding["idle_ns"] == steady["causes"][finding["cause"]]
    assert {"detail", "rank", "site", "predicted_speedup", "evidence", "fix"} <= set(finding)


def test_run_reports_on_stderr_and_in_the_folder(faults, tmp_path):
    result = run(WITH_SIM, COMMAND, "run", "--", faults["hooked"], "sleep", cwd=tmp_path)
    (folder,) = tmp_path.glob("gpuwhy-*")
    saved = (folder / "report.txt").read_text()
    assert result.stdout == ""
    page = f"gpuwhy: the timeline is in {folder.name}/report.html\n"
    assert result.stderr == f"gpuwhy: recording to {folder.name}\n\n{saved}{page}"
    assert gpuwhy("report", cwd=tmp_path).stdout == saved


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -TERM $$", -signal.SIGTERM)])
def test_run_ends_as_the_command_did(tmp_path, script, status):
    job = f"cat; {script}"
    result = run(COMMAND, "run", "--", "sh", "-c", job, cwd=tmp_path, status=status, input="hello")
    assert result.stdout == "hello"
    assert "nothing was recorded" in result.stderr
    assert not list(tmp_path.iterdir())


def test_run_names_a_command_that_cannot_start(tmp_path):
    result = run(COMMAND, "run", "--", "no-such-program", cwd=tmp_path, status=127)
    assert "no-such-program: No such file" in result.stderr


def test_run_names_an_unusable_folder_and_runs_the_job_anyway(tmp_path):
    (tmp_path / "file").touch()
    result = run(COMMAND, "run", "-o", "file", "--", "echo", "ran", cwd=tmp_path)
    assert (result.stdout, result.stderr) == (
        "ran\n",
        "gpuwhy: not recording: file: Not a directory\n",
    )


def test_run_prepends_to_an_existing_preload(tmp_path):
    result = run(COMMAND, "run", "printenv", "LD_PRELOAD", cwd=tmp_path, LD_PRELOAD="libm.so.6")
    assert result.stdout == f"{LIBRARY}:libm.so.6\n"


def test_a_nested_run_joins_the_outer_one(faults, tmp_path):
    inner = (COMMAND, "run", "--", faults["hooked"], "sleep")
    recording = record(*inner, cwd=tmp_path, how="run", sim=True)
    assert recording.report()["devices"][0]["kernels"] == 20
    assert not list(tmp_path.glob("gpuwhy-*"))


def wait_for_steps(path):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        result = gpuwhy("report", "--json", path, status=None)
        if result.returncode == 0:
            report = json.loads(result.stdout)
            if report["devices"] and report["devices"][0]["kernels"] >= 10:
                return report
        time.sleep(0.1)
    pytest.fail("the running job never showed any steps")


@pytest.mark.parametrize("how", ["run", "preload"])
def test_a_running_job_and_then_a_killed_one_have_reports(faults, tmp_path, how):
    path = tmp_path / "recording"
    start = (COMMAND, "run", "--") if how == "run" else ()
    variables = environment(GPUWHY_OUTPUT=path, LD_PRELOAD="" if start else LIBRARY)
    command = (WITH_SIM, *start, faults["hooked"], "endless")
    with subprocess.Popen(command, cwd=tmp_path, env=variables, stderr=subprocess.DEVNULL) as job:
        try:
            running = wait_for_steps(path)
        finally:
            job.terminate()
    assert job.returncode == -signal.SIGTERM
    killed = Recording(path, None).report()
    for report, note in ((running, "still being written"), (killed, "killed")):
        assert not report["capture"]["complete"]
        assert note in report["capture"]["notes"][0]
        assert report["findings"][0]["cause"] == "host_wait"
    assert killed["devices"][0]["kernels"] >= running["devices"][0]["kernels"]
