"""The first finding on some of the real programs. `make programs` measures what its fix buys."""

from pathlib import Path

import pytest
from applying import apply_fix
from first_fix import Bench
from real_programs import PROGRAMS

pytestmark = [pytest.mark.frameworks, pytest.mark.alone]

# The finding's id and cause, some of its line, and each setting with its present value.
ANSWERS = {
    "char_gpt": ("frequent_evaluation", "gpu_work", "estimate_loss()", {"eval_interval": "10"}),
    "deep_mlp": ("unfused_optimizer", "launch", "optimizer.step()", {"fused": None}),
    "pandas_table": ("avoidable_work", "data_loading", ".iloc[index]", {}),
    "trainer_saves": ("frequent_checkpoints", "checkpoint", "trainer.train()", {"save_steps": "5"}),
}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("programs"))


@pytest.mark.parametrize("name", ANSWERS)
def test_the_first_finding_names_cause_line_and_setting(bench, name):
    program, (diagnosis, cause, code, settings) = PROGRAMS[name], ANSWERS[name]
    first = bench.report(program)["findings"][0]
    assert (first["id"], first["cause"]) == (diagnosis, cause)
    assert Path(first["site"]["file"]).name == program.script
    assert code in program.source.splitlines()[first["site"]["line"] - 1]
    assert {setting["name"]: setting["present"] for setting in first["settings"]} == settings
    fixed, _ = apply_fix(program.source, first, program.rewrites)
    assert fixed != program.source
    compile(fixed, program.script, "exec")
