"""The help, the man page and the manual's reference, against each other."""

import re

import pytest
from harness import ROOT, gpuwhy

COLUMNS = 80


@pytest.fixture(scope="module")
def helps():
    overview = gpuwhy("--help").stdout
    commands = re.findall(r"^  gpuwhy ([a-z-]{3,}) ", overview, re.MULTILINE)
    commands = [command for command in commands if not command.startswith("-")]
    assert {"run", "report", "doctor"} <= set(commands)
    return {"": overview, **{command: gpuwhy(command, "--help").stdout for command in commands}}


def options_in(text):
    return set(re.findall(r"--[a-z][a-z-]+", text)) - {"--help", "--version"}


def test_the_man_page_has_each_command_and_option_and_no_others(helps):
    page = (ROOT / "docs/gpuwhy.1").read_text().replace("\\-", "-")
    assert set(re.findall(r"^\.SS (.*)", page, re.MULTILINE)) == set(helps) - {""}
    assert options_in(page) == options_in(" ".join(helps.values()))


def test_help_fits_a_terminal(helps):
    lines = "".join(helps.values()).splitlines()
    assert [line for line in lines if len(line) > COLUMNS] == []


def test_the_reference_has_each_command_and_option_and_no_others(helps):
    page = (ROOT / "docs/reference/commands.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^## `gpuwhy ([a-z-]+)", page, re.MULTILINE)) == set(helps) - {""}
    assert options_in(page) == options_in(" ".join(helps.values()))
