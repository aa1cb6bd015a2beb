"""--price, --redact and colour."""

import json
import os
import pty
import shutil
import socket
import subprocess
import sys

import pytest
from harness import COMMAND, PROGRAMS, ROOT, compile_program, environment, gpuwhy, record, run
from timeline import training
from trace_files import Bench, kineto
from training import run_job, script

ONE_WORKER = ROOT / "tests/recordings/h200-one-worker.gpuwhy"


def test_the_price_of_idle_time_follows_its_share():
    report = json.loads(gpuwhy("report", "--json", "--price", "3", ONE_WORKER).stdout)
    steady = report["devices"][0]["steady"]
    a_day = 72 * steady["idle_ns"] / steady["window_ns"]
    assert report["cost"]["idle_per_day"] == pytest.approx(a_day, rel=1e-3)
    assert report["cost"]["idle"] == pytest.approx(3 * steady["idle_ns"] / 3600e9, rel=1e-3)
    assert f"¥{a_day:.2f} a day" in gpuwhy("report", "--price", "¥3", ONE_WORKER).stdout
    assert f"¥{a_day:.2f} a day" in gpuwhy("report", "--price", "3元", ONE_WORKER).stdout
    by_variable = run(COMMAND, "report", ONE_WORKER, cwd=ROOT, GPUWHY_PRICE=3)
    assert f" {a_day:.2f} a day" in by_variable.stdout
    assert json.loads(gpuwhy("report", "--json", ONE_WORKER).stdout)["cost"] is None


@pytest.mark.parametrize("price", ["2", "2000"])
def test_the_price_of_several_gpus_says_how_many(price):
    job = ROOT / "tests/recordings/format-4-ranks"
    gpus = len(json.loads(gpuwhy("report", "--json", job).stdout)["devices"])
    assert f"on {gpus} GPUs" in " ".join(gpuwhy("report", "--price", price, job).stdout.split())


@pytest.mark.parametrize("price", ["", "cheap", "-1", "0", "1e99", "2,50", "nan"])
def test_a_bad_price_is_wrong_usage(price):
    assert "--price needs" in gpuwhy("report", "--price", price, ONE_WORKER, status=2).stderr


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    folder = tmp_path_factory.mktemp("showing") / "secret project"
    folder.mkdir()
    source = shutil.copy(PROGRAMS / "faults.c", folder / "secret_model.c")
    program = compile_program(source, folder / "secret_trainer", cuda=True)
    recording = record(program, "logging", cwd=folder, sim=True)
    (events,) = recording.path.glob("*/events.gpuwhy")
    # A cut recording gets a note that names its path, and so its host.
    events.write_bytes(events.read_bytes()[:-3])
    return recording.path


@pytest.mark.parametrize("command", ["report", "report --json", "export", "diff", "diff --json"])
def test_redact_hides_paths_and_hosts_but_keeps_lines(private, command):
    paths = [private] * (2 if "diff" in command else 1)
    assert "secret" in gpuwhy(*command.split(), *paths).stdout
    shared = gpuwhy(*command.split(), "--redact", *paths).stdout
    for secret in ("secret", "project", "showing", f"{socket.gethostname()}-"):
        assert secret not in shared
    assert "Simulated A100" in shared


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_redact_hides_the_folders_that_diff_was_given(tmp_path, options):
    folders = "Secretbaseline", tmp_path / "my Secretidea"
    for folder in folders:
        shutil.copytree(ROOT / "tests/recordings/format-4-ranks", tmp_path / folder)
    assert "Secret" in gpuwhy("diff", *options, *folders, cwd=tmp_path).stdout
    assert "Secret" not in gpuwhy("diff", "--redact", *options, *folders, cwd=tmp_path).stdout


def test_redact_changes_no_figure(private):
    plain = json.loads(gpuwhy("report", "--json", private).stdout)["findings"][0]
    shared = json.loads(gpuwhy("report", "--json", "--redact", private).stdout)["findings"][0]
    assert (shared["idle_ns"], shared["site"]["line"]) == (plain["idle_ns"], plain["site"]["line"])
    assert f"{shared['site']['file']}:{shared['site']['line']}" in " ".join(shared["evidence"])


def on_terminal(**variables):
    ours, theirs = pty.openpty()
    settings = environment(**{"TERM": "xterm", "NO_COLOR": "", **variables})
    with subprocess.Popen([COMMAND, "report", ONE_WORKER], stdout=theirs, env=settings):
        os.close(theirs)
        output = b""
        while not output.endswith(b"--verbose\r\n"):
            output += os.read(ours, 4096)
    os.close(ours)
    return output


def test_colour_is_for_terminals_that_allow_it():
    assert b"\x1b[" in on_terminal()
    assert b"\x1b" not in on_terminal(NO_COLOR=1) + on_terminal(TERM="dumb")
    assert "\x1b" not in run(COMMAND, "report", ONE_WORKER, cwd=ROOT, TERM="xterm").stdout


def shared_forms(recording):
    forms = ["report --verbose", "report --lang zh", "report --json", "report --html -", "export"]
    return "".join(gpuwhy(*form.split(), "--redact", recording).stdout for form in forms)


def test_redact_hides_the_folder_of_a_framework_that_has_spaces(tmp_path):
    sites = {tmp_path / "first": None, tmp_path / "Ann Secretson (Secretlab)": "13.0"}
    for site, cuda in sites.items():
        (site / "torch").mkdir(parents=True)
        (site / "torch/__init__.py").write_text("")
        (site / "torch/version.py").write_text(f"__version__ = '2.8.0'\ncuda = {cuda!r}\n")
    command = sys.executable, "-B", "-c", "import torch"
    recording = record(*command, cwd=tmp_path, sim=True, PYTHONPATH=":".join(map(str, sites))).path
    assert "Secretson" in gpuwhy("report", recording).stdout
    assert "~/.local" in gpuwhy("report", "--redact", recording).stdout
    assert "Secret" not in shared_forms(recording)


ODDLY_NAMED = """
import ctypes, tiny_cuda
ctypes.CDLL(None).prctl(15, b"Secretthread", 0, 0, 0)
for name in "<made from /a Secretfolder/b>", "/opt/lib/python3-tools/Secretproject/step.py":
    step = compile("tiny_cuda.work(100000); tiny_cuda.wait(); time.sleep(0.02)", name, "exec")
    for _ in range(10):
        exec(step, {"tiny_cuda": tiny_cuda, "time": __import__("time")})
"""


def test_redact_hides_threads_and_files_that_only_look_like_pythons_own(tmp_path):
    command = sys.executable, "-B", "-c", ODDLY_NAMED
    recording = record(*command, cwd=tmp_path, sim=True, PYTHONPATH=PROGRAMS).path
    assert "Secretthread" in gpuwhy("export", recording).stdout
    assert "Secret" not in shared_forms(recording)


@pytest.mark.parametrize(
    "name",
    [
        "read /data/Client Secret/patients.pt",
        "read /data/Client Secret",
        "read /data/a (Secret, 2024)/b's Secret file.pt took long",
        "load data/Secret/shard.tar",
        "load Secret.parquet",
        "read Secret/scan_17.dcm",
        "load data/Secret/shard-0001",
        "step-/data/Secret/x",
        "copy Secret@gpu7.example.invalid:/data/x",
        "fetch s3://Secret-bucket/key",
        "path=~/Secret/x",
        "open '/mnt/x y z w v u Secret/and a long name, cut short in the text report/Secret'",
    ],
)
def test_redact_hides_the_whole_of_a_path_in_a_range_s_name(tmp_path, name):
    job = training(pause=lambda job, start, duration: job.range(name, start, duration))
    trace = Bench(tmp_path).write(kineto(job))
    assert "Secret" in gpuwhy("export", trace).stdout
    assert "Secret" not in shared_forms(trace)


def test_redact_keeps_names_that_are_no_paths(tmp_path):
    job = training(pause=lambda job, start, duration: job.range("train/prepare", start, duration))
    assert (
        "train/prepare" in gpuwhy("report", "--redact", Bench(tmp_path).write(kineto(job))).stdout
    )


def test_redact_hides_uuids_and_private_packages(tmp_path):
    package = tmp_path / "site-packages/secretlab"
    package.mkdir(parents=True)
    job = script(package, "train(20, 0.02)", "secret_model.py")
    uuid = run_job(tmp_path, *job, output="first").report()["devices"][0]["uuid"]
    recording = run_job(tmp_path, *job, CUDA_VISIBLE_DEVICES=uuid[:12])
    shared = (
        shared_forms(recording.path)
        + gpuwhy("diff", "--redact", "first", "recording", cwd=tmp_path).stdout
    )
    assert uuid[4:12] not in shared and "secret" not in shared


@pytest.mark.parametrize("command", ["report", "export", "diff"])
@pytest.mark.parametrize("path", ["Secret", "Secret dir", "a/Secret b/c.json", "/no/Secret, such"])
@pytest.mark.parametrize("exists", [False, True])
def test_redact_covers_messages(tmp_path, command, path, exists):
    if exists and not path.startswith("/"):
        Bench(tmp_path).write(b"{}", f"{path}/Secret of mine.json")
    paths = [path] * (2 if command == "diff" else 1)
    assert "Secret" in gpuwhy(command, *paths, cwd=tmp_path, status=1).stderr
    assert "Secret" not in gpuwhy(command, *paths, "--redact", cwd=tmp_path, status=1).stderr


def test_the_page_that_a_job_leaves_has_its_credentials_masked(tmp_path):
    body = f"""
        for _ in range(20):
            train(1); password = "swordfish"
            url = "{"x" * 215}://me:tuna-and-more@example.invalid"
            time.sleep(0.02)
    """
    page = (run_job(tmp_path, *script(tmp_path, body)).path / "report.html").read_text()
    assert "time.sleep(0.02)" in page and 'password = \\"***\\"' in page
    assert "swordfish" not in page and "me:t" not in page
