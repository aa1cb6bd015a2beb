"""The clock that hooks work out from the cycle counter."""

from collections import Counter

import pytest
from capturing import PROGRAMS, at_marker
from harness import ROOT, compile_program, record, run

SCENARIOS = ["steady", "interrupted_reading", "suspension", "counter_reset", "long_sleep"]
SCENARIOS += ["clock_slowed", "clock_hastened", "real_clock"]
# Few enough to fit in a ring, however late the collector is.
TURNS = 7000


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("clock") / "call_clock"
    return compile_program(
        PROGRAMS / "call_clock.c", output, ROOT / "preload/call_clock.c", "-Ipreload", "-Iprotocol"
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_it_keeps_to_the_monotonic_clock(program, scenario, tmp_path):
    run(program, scenario, cwd=tmp_path)


def test_a_hook_joins_cuptis_record_of_its_own_call_and_no_other(tmp_path):
    source = PROGRAMS / "close_calls.c"
    program = compile_program(source, tmp_path / "close_calls", cuda=True)
    settings = {"GPUSIM_LAUNCH_US": 0, "GPUSIM_CUPTI_US": 0, "GPUSIM_KERNEL_US": 0}
    slices = record(program, TURNS, cwd=tmp_path, sim=True, **settings).slices()
    names = Counter(piece["name"] for piece in slices)
    assert names["cudaStreamCreate"] == names["cudaStreamDestroy"] == names["fsync"] == TURNS
    launches = [p for p in at_marker(slices, source, "launch") if p["name"] == "cudaLaunchKernel"]
    assert len(launches) == names["cudaLaunchKernel"] == TURNS
