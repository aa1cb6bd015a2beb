"""Python call sites, at hooks and in samples, on every supported CPython."""

import json
import sys
from pathlib import Path

import pytest
from capturing import PROGRAMS, in_category
from harness import ROOT, compile_program, marked_line, record, run

SITES = PROGRAMS / "python_sites.py"
VERSIONS = [pytest.param(f"3.{minor}", marks=pytest.mark.frameworks) for minor in range(8, 15)]
NOT_AVAILABLE = 3


def find_python(version):
    found = run(ROOT / "scripts/pythons", version, cwd=ROOT, status=None, timeout=1200)
    if found.returncode == NOT_AVAILABLE:
        pytest.skip(found.stderr.strip())
    assert found.returncode == 0, found.stderr
    return found.stdout.strip()


@pytest.fixture(scope="module", params=["running", *VERSIONS])
def python(request):
    return sys.executable if request.param == "running" else find_python(request.param)


def record_sites(python, folder):
    recording = record(python, "-X", "utf8", SITES, cwd=folder)
    assert recording.job.stdout == "done\n"
    return recording


def probes(slices):
    """The arguments of each write to a probe, by the probe's name."""
    writes = (piece["args"] for piece in slices if piece["name"] == "write")
    return {Path(w["target"]).stem: w for w in writes if w.get("target", "").endswith(".probe")}


@pytest.fixture(scope="module")
def recorded(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    return folder, record_sites(python, folder).slices()


def test_sites_at_hooks_are_pythons_own(recorded):
    folder, slices = recorded
    rows = map(json.loads, (folder / "sites").read_text().splitlines())
    expected = {name: site for name, *site in rows}
    assert {"main", "thread", "generator", "child", "astral", "long"} < set(expected)
    assert expected == {
        name: [write.get("file"), write.get("line"), write.get("function")]
        for name, write in probes(slices).items()
    }


def test_code_at_a_reused_address_gets_its_own_lines(python, tmp_path):
    recording = record(python, PROGRAMS / "python_reuse.py", cwd=tmp_path)
    truth = json.loads(recording.job.stdout)
    assert truth["addresses"] < len(truth["lines"])
    slices = sorted(recording.slices(), key=lambda piece: piece["ts"])
    writes = [p["args"] for p in slices if p["name"] == "write"]
    assert [w["line"] for w in writes if w.get("file") == "/generated.py"] == truth["lines"]


def test_samples_name_the_line_that_ran(recorded):
    in_spin = [p for p in in_category(recorded[1], "sampled") if p["args"]["function"] == "spin"]
    longest = max(in_spin, key=lambda piece: piece["dur"])["args"]
    assert (longest["file"], longest["line"]) == (str(SITES), marked_line(SITES, "spin"))


def test_samples_show_when_garbage_is_being_collected(python, tmp_path):
    program = PROGRAMS / "python_garbage.py"
    sampled = in_category(record(python, program, cwd=tmp_path).slices(), "sampled")
    lines = {(piece["args"].get("line"), piece["name"].split()[0]) for piece in sampled}
    assert (marked_line(program, "collect"), "<gc>") in lines
    assert (marked_line(program, "count"), "<gc>") not in lines


# The debug allocator poisons what it frees. With daemon threads, CPython itself can crash on that.
@pytest.mark.parametrize(("allocator", "daemons"), [("debug", 0), ("default", 4)])
def test_signal_handlers_and_shutdown_are_survived(python, tmp_path, allocator, daemons):
    script = PROGRAMS / "python_hazards.py"
    recording = record(python, script, daemons, cwd=tmp_path, PYTHONMALLOC=allocator)
    assert (recording.job.stdout, recording.job.stderr) == ("done\n", "")


def test_layout_matches_the_headers(python, tmp_path):
    query = "import sysconfig as s, sys; print(sys.version.split()[0], s.get_path('include'))"
    version, include = run(python, "-c", query, cwd=tmp_path).stdout.strip().split(" ", 1)
    if not Path(include, "Python.h").exists():
        pytest.skip(f"{python} has no headers")
    flags = (
        ROOT / "preload/stacks/python_layouts.c",
        "-Ipreload",
        "-Iprotocol",
        "-isystem",
        include,
    )
    program = compile_program(PROGRAMS / "python_layout.c", tmp_path / "layout", *flags)
    assert run(program, cwd=tmp_path).stdout.strip() == version


@pytest.mark.frameworks
def test_a_free_threaded_build_gets_calls_but_no_sites(tmp_path):
    recording = record_sites(find_python("3.14t"), tmp_path)
    slices = recording.slices()
    assert {"main", "thread", "child"} < set(probes(slices))
    assert [piece for piece in slices if "file" in piece["args"]] == []
