"""The clock that hooks work out from the cycle counter."""

import pytest
from capturing import PROGRAMS
from harness import ROOT, compile_program, run

SCENARIOS = ["steady", "interrupted_reading", "suspension", "counter_reset", "long_sleep"]
SCENARIOS += ["clock_slowed", "clock_hastened", "real_clock"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("clock") / "call_clock"
    return compile_program(
        PROGRAMS / "call_clock.c", output, ROOT / "preload/call_clock.c", "-Ipreload"
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_it_keeps_to_the_monotonic_clock(program, scenario, tmp_path):
    run(program, scenario, cwd=tmp_path)
