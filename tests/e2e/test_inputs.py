"""Finding recordings, and reading those that are missing, foreign, cut or damaged."""

import json
import os
import shutil
import struct

import pytest
from harness import gpuwhy, record

HEADER_BYTES = 200


@pytest.fixture
def events(sleepy, tmp_path):
    """The events file of a copy of a recording, in tmp_path/copy."""
    shutil.copytree(sleepy.path, tmp_path / "copy")
    (path,) = tmp_path.glob("copy/*/events.gpuwhy")
    return path


def block_offsets(data):
    offset = HEADER_BYTES
    while offset < len(data):
        yield offset
        offset += 12 + struct.unpack_from("<I", data, offset + 4)[0]


def report_of(*paths, **options):
    return json.loads(gpuwhy("report", "--json", *paths, **options).stdout)


@pytest.mark.parametrize("command", ["report", "export"])
@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"hello\n", "not a gpuwhy recording"),
        (bytes(range(256)) * 9, "not a gpuwhy recording"),
        (b"GPUW", "cut off"),
        (b"GPUWHY\r\n\x01\0\0\0" + bytes(300), "damaged"),
        (b"GPUWHY\r\n\x07\0\0\0" + bytes(300), "version 7, and this gpuwhy reads up to version 5"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, command, contents, cause):
    if contents is not None:
        (tmp_path / "given.bin").write_bytes(contents)
    result = gpuwhy(command, "given.bin", cwd=tmp_path, status=1)
    assert result.stdout == ""
    assert result.stderr.startswith("gpuwhy: given.bin: ")
    assert cause in result.stderr


def test_a_folder_without_a_recording(tmp_path):
    assert f"{tmp_path}: no recording" in gpuwhy("report", tmp_path, status=1).stderr
    assert "current folder" in gpuwhy("report", cwd=tmp_path, status=1).stderr


def test_a_fifo_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    assert "not a regular file" in gpuwhy("report", "fifo", cwd=tmp_path, status=1).stderr


def test_an_emptied_recording_is_an_error_even_beside_an_older_one(sleepy, events, tmp_path):
    shutil.copytree(sleepy.path, tmp_path / "older")
    events.write_bytes(b"")
    result = gpuwhy("report", cwd=tmp_path, status=1)
    assert "copy/" in result.stderr
    assert "events.gpuwhy: the file is empty" in result.stderr


def test_a_cut_recording_gives_a_report_that_says_so(sleepy, events):
    data = events.read_bytes()
    (whole,) = sleepy.report()["devices"]
    cuts = {offset + step for offset in block_offsets(data) for step in (0, 5, 13)}
    kernels = []
    for cut in sorted(cuts | {len(data) - 1}):
        events.write_bytes(data[:cut])
        report = report_of(events)
        assert not report["capture"]["complete"]
        assert f"{events} is cut off" in report["capture"]["notes"][0]
        assert report["verdict"] != "gpu_unused"
        kernels.append(sum(device["kernels"] for device in report["devices"]))
        assert json.loads(gpuwhy("export", events).stdout)["traceEvents"] is not None
    assert kernels == sorted(kernels)
    assert kernels[0] == 0
    assert kernels[-1] <= whole["kernels"]


def test_a_damaged_block_ends_the_readable_part(events):
    data = bytearray(events.read_bytes())
    last = max(block_offsets(data))
    data[-2] ^= 0x40
    events.write_bytes(data)
    assert f"damaged after byte {last};" in " ".join(gpuwhy("report", events).stdout.split())


def test_a_recording_is_the_same_by_any_of_its_paths(sleepy, events, tmp_path):
    def figures(*paths, **options):
        return {**report_of(*paths, **options), "inputs": None}

    expected = figures(sleepy.path)
    for path in (events, events.parent, tmp_path / "copy", f"{tmp_path}/copy/", tmp_path):
        assert figures(path) == expected
    assert figures(events, tmp_path / "copy") == expected
    assert figures(cwd=tmp_path / "copy") == expected


def test_the_newest_job_is_the_default(faults, events, tmp_path):
    record(faults["hooked"], "healthy", cwd=tmp_path, sim=True)
    os.utime(events)
    assert report_of(cwd=tmp_path)["inputs"][0]["path"].split("/")[-2] == "recording"


def test_a_reused_folder_keeps_both_jobs_and_the_users_files(faults, tmp_path):
    (tmp_path / "recording").mkdir()
    (tmp_path / "recording/report.txt").write_text("mine")
    record(faults["hooked"], "sleep", cwd=tmp_path, sim=True)
    recording = record(faults["hooked"], "unused", cwd=tmp_path, sim=True)
    report = recording.report()
    assert (report["verdict"], report["passed_over"][0]["reason"]) == ("gpu_starved", "no_gpu_work")
    verdicts = {report_of(path)["verdict"] for path in recording.path.glob("*/events.gpuwhy")}
    assert verdicts == {"gpu_starved", "gpu_unused"}
    assert (recording.path / "report.txt").read_text() == "mine"
