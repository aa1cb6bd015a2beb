"""Nothing of the user's is replaced, or taken for something else."""

import gzip
import re
import shutil

import pytest
from harness import ROOT, gpuwhy
from training import run_job, script

RECORDING = ROOT / "tests/recordings/h200-one-worker.gpuwhy"
WRITERS = [("export", "-o"), ("report", "--html"), ("top", "--once", "--prometheus")]


@pytest.mark.parametrize("command", WRITERS)
@pytest.mark.parametrize("name", ["notes.html", "trace.json", "trace.json.gz", "rank0.gpuwhy"])
def test_a_file_that_is_not_the_commands_own_stays(tmp_path, command, name):
    content = {
        "html": b"<!DOCTYPE html>\n<p>",
        "json": b'{"traceEvents": []}',
        "gz": gzip.compress(b"{}"),
        "gpuwhy": RECORDING.read_bytes(),
    }[name.rpartition(".")[2]]
    (tmp_path / name).write_bytes(content)
    (tmp_path / "link").symlink_to(name)
    for path in (name, "link"):
        result = gpuwhy(*command, path, RECORDING, cwd=tmp_path, status=None)
        assert result.returncode in (1, 2) and path in result.stderr
    assert (tmp_path / name).read_bytes() == content


@pytest.mark.parametrize(
    ("command", "name"), [(WRITERS[0], "t.json"), (WRITERS[0], "t.json.gz"), (WRITERS[1], "page")]
)
def test_an_empty_file_and_an_earlier_output_are_replaced(tmp_path, command, name):
    (tmp_path / name).touch()
    gpuwhy(*command, name, RECORDING, cwd=tmp_path)
    first = (tmp_path / name).read_bytes()
    gpuwhy(*command, name, RECORDING.with_name("h200-healthy.gpuwhy"), cwd=tmp_path)
    assert b"" != first != (tmp_path / name).read_bytes()


@pytest.mark.parametrize(
    "words",
    [
        "report --html --redact",
        "report --html --red",
        "report --html –redact",
        "export -o --redact",
        "export -o --",
        "export -output x",
        "top --prometheus --once",
        "run -o -- true",
        "run -o --max-disk 5M true",
        "jupyter --name --help",
    ],
)
def test_an_option_is_never_taken_for_a_value(tmp_path, words):
    shutil.copy(RECORDING, tmp_path / "job.gpuwhy")
    result = gpuwhy(*words.split(), "job.gpuwhy", cwd=tmp_path, status=2)
    assert re.search("needs a value|unknown option", result.stderr) and not result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["job.gpuwhy"]


def test_a_name_that_starts_with_a_hyphen_can_still_be_given(tmp_path):
    gpuwhy("report", "--html=-page", RECORDING, cwd=tmp_path)
    assert (tmp_path / "-page").exists()


def test_a_large_export_says_its_size_first(tmp_path):
    body = "for _ in range(3000):\n    for _ in range(100):\n        work(1000)\n    wait()"
    recording = run_job(tmp_path, *script(tmp_path, body), GPUSIM_LAUNCH_US=0)
    said = gpuwhy("export", "-o", "trace.json", recording.path, cwd=tmp_path).stderr
    megabytes = float(re.match(r"gpuwhy: this is about ([\d.]+) MB.*--from", said)[1])
    assert megabytes * 1e6 == pytest.approx((tmp_path / "trace.json").stat().st_size, rel=0.1)
    (tmp_path / "trace.json").unlink()
    assert "about" not in gpuwhy("export", "--to", "100ms", recording.path).stderr


def test_an_export_does_not_replace_the_export_that_it_reads(tmp_path):
    gpuwhy("export", "-o", "trace.json", RECORDING, cwd=tmp_path)
    whole = (tmp_path / "trace.json").read_bytes()
    gpuwhy("export", "-o", "trace.json", "--from", 11, "trace.json", cwd=tmp_path, status=2)
    assert (tmp_path / "trace.json").read_bytes() == whole


def test_the_job_s_log_is_not_taken_for_an_earlier_report(tmp_path):
    outside = ("sh", "-c", 'mkdir recording; "$@" >recording/report.txt 2>&1', "sh")
    recording = run_job(tmp_path, *script(tmp_path, "train(3); print('mine')"), outside=outside)
    assert "mine\n" in (recording.path / "report.txt").read_text()
