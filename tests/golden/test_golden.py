"""Whole outputs, byte for byte. After a change that is meant, `make golden` renews them."""

import pytest
from outputs import EXPECTED, PAIRS, RECORDINGS, outputs_of_pair, outputs_of_recording


def assert_as_expected(outputs):
    for file, text in outputs.items():
        assert text == (EXPECTED / file).read_text(encoding="utf-8"), f"{file} has changed"


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_outputs_on_a_recording_are_unchanged(name):
    assert_as_expected(outputs_of_recording(name))


@pytest.mark.parametrize("pair", PAIRS, ids="-".join)
def test_a_comparison_is_unchanged(pair):
    assert_as_expected(outputs_of_pair(pair))
