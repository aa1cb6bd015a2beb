"""A fix goes in exactly as printed, and one that does not fit the program is refused."""

import pytest
from applying import CannotApply, Rewrite, apply_fix, rewrite_code
from first_fix import Outcome
from measure_programs import totals
from real_programs import PROGRAMS

SOURCE = """interval = 10
train_loader = DataLoader(a, batch_size=8)
val_loader = DataLoader(b, batch_size=8)
args = TrainingArguments(
    save_steps=5,
)
"""


def finding(name, value=None, present=None, factor=None, phase="training"):
    setting = dict(name=name, present=present, value=value, factor=factor, phase=phase)
    return {"id": "some", "fix": f"set {name}={value}", "settings": [setting]}


@pytest.mark.parametrize(
    "advice, old, new",
    [
        (finding("interval", factor=4), "interval = 10", "interval = 40"),
        (finding("save_steps", "20", "5", phase="checkpoint"), "steps=5", "steps=20"),
        (finding("batch_size", "32", phase="evaluation"), "b, batch_size=8", "b, batch_size=32"),
        (finding("num_workers", "2", "0"), "a, batch_size=8", "a, batch_size=8, num_workers=2"),
        (finding("dataloader_num_workers", "2"), "5,\n)", "5,\ndataloader_num_workers=2)"),
    ],
)
def test_a_setting_changes_its_own_place_only(advice, old, new):
    assert apply_fix(SOURCE, advice, {}) == (SOURCE.replace(old, new), {})


def test_a_command_and_the_environment_take_settings():
    command = "#!/bin/sh\nyolo workers=0 batch=8\n"
    assert apply_fix(command, finding("workers", "2"), {})[0].endswith(" workers=2 batch=8\n")
    assert apply_fix(command, finding("cache", "ram"), {})[0].endswith(" batch=8 cache=ram\n")
    assert apply_fix(SOURCE, finding("THREADS", "1"), {}) == (SOURCE, {"THREADS": "1"})


@pytest.mark.parametrize(
    "advice, reason",
    [
        (finding("save_steps", "20", "500"), "is 5, not 500"),
        (finding("save_steps", "5"), "is 5 already"),
        (finding("eval_steps", factor=2), "no value to multiply"),
        (finding("n_envs", "8"), "0 places"),
        ({**finding("save_steps", "20"), "fix": "save less"}, "lacks save_steps=20"),
        ({"id": "other", "fix": "load less", "settings": []}, "no rewrite"),
        ({"id": "some", "fix": "load less", "settings": []}, "does not say"),
    ],
)
def test_a_fix_that_does_not_fit_is_refused(advice, reason):
    with pytest.raises(CannotApply, match=reason):
        apply_fix(SOURCE, advice, {"some": Rewrite("convert", {"10": "20"})})


def test_each_rewrite_still_fits_its_program():
    for program in PROGRAMS.values():
        for rewrite in program.rewrites.values():
            compile(rewrite_code(program.source, rewrite, rewrite.words), program.script, "exec")


@pytest.mark.parametrize(
    "predicted, measured, missed",
    [
        (2.0, 1.9, []),
        (2.0, 1.7, ["median"]),
        (2.0, 1.5, ["median", "worst"]),
        (1.05, 0.99, ["faster", "slower"]),
        (None, 1.9, ["predicted"]),
    ],
)
def test_missed_targets_are_named(predicted, measured, missed):
    outcome = Outcome({"predicted_speedup": predicted}, [measured], [1.0])
    figures = [figure for figure, _, met in totals([outcome]) if not met]
    assert len(figures) == len(missed)
    assert all(word in figure for word, figure in zip(missed, figures))
