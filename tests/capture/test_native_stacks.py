"""Call sites in programs without Python, and that taking them does no harm."""

import pytest
from capturing import PROGRAMS, at_marker, call_count
from harness import ROOT, compile_program, record, run

SOURCE = PROGRAMS / "native_hazards.c"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(SOURCE, tmp_path_factory.mktemp("native") / "native_hazards")


def test_sites_name_function_and_line(program, tmp_path):
    slices = record(program, "sites", cwd=tmp_path, how="run").slices()
    expected = {"inlined": "inlined", "called": "called"}
    expected.update({"in a thread": "call_from_thread", "in a child": "sites"})
    for marker, function in expected.items():
        assert [p["args"]["function"] for p in at_marker(slices, SOURCE, marker)] == [function]


def test_libunwind_keeps_no_descriptor_and_stays_out_of_scope(program, tmp_path):
    recording = record(program, "leaves_no_trace", cwd=tmp_path, how="run")
    assert at_marker(recording.slices(), SOURCE, "called")
    assert recording.job.stdout == run(program, "leaves_no_trace", cwd=tmp_path).stdout


def test_exceptions_and_cancellation_run_destructors(tmp_path):
    run("c++", "-O2", "-g", "-pthread", PROGRAMS / "unwinding.cpp", "-o", "unwinding", cwd=tmp_path)
    recording = record("./unwinding", cwd=tmp_path, how="run")
    assert recording.job.stdout.split() == ["started", "thrown", "exited", "cancelled"]
    assert any(piece["args"].get("function") == "main" for piece in recording.slices())


@pytest.mark.parametrize(
    "scenario", ["fork_while_loading", "pending_cancellation", "small_stacks", "signal_storm"]
)
def test_the_program_survives(program, scenario, tmp_path):
    recording = record(program, scenario, cwd=tmp_path, how="run")
    assert any(piece["args"].get("target") == "/dev/null" for piece in recording.slices())


def test_recording_goes_on_after_a_jump_out_of_a_call(program, tmp_path):
    slices = record(program, "abandoned_call", cwd=tmp_path, how="run").slices()
    assert call_count(at_marker(slices, SOURCE, "called")) == 1


def test_a_vfork_child_does_not_take_its_parents_place(program, tmp_path):
    recording = record(program, "vfork_after_fork", cwd=tmp_path, how="run")
    (write,) = at_marker(recording.slices(), SOURCE, "called")
    assert write["pid"] == int(recording.job.stdout)


def test_threads_that_end_pass_their_rings_on(program, tmp_path):
    slices = record(program, "many_threads", cwd=tmp_path, how="run").slices()
    writes = [piece for piece in slices if piece["name"] == "write"]
    assert len({piece["tid"] for piece in writes}) == call_count(writes) == 600


@pytest.fixture(scope="module", params=["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def cache_program(request, tmp_path_factory):
    sources = [*ROOT.glob("preload/stacks/native*.c"), ROOT / "preload/loaded_objects.c"]
    sources.append(ROOT / "preload/environment.c")
    output = tmp_path_factory.mktemp("cache") / "native_cache"
    flags = (*sources, "-Ipreload", "-Iprotocol", request.param)
    return compile_program(PROGRAMS / "native_cache.c", output, *flags)


@pytest.mark.parametrize(
    "scenario",
    [
        "same_depth",
        "beyond_the_depth_limit",
        "more_stacks_than_fit",
        "frames_of_varying_size",
        "realigned_frames",
        "signal_frames",
        "shrinking_coroutines",
    ],
)
def test_a_kept_stack_is_the_one_that_libunwind_finds(cache_program, scenario, tmp_path):
    run(cache_program, scenario, cwd=tmp_path)
