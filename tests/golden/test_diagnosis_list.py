"""Each diagnosis is one file, one line in the list, one test and one entry in the manual."""

import re

from harness import ROOT

FOLDER = ROOT / "analyzer/diagnose"
LISTED = re.findall(r"^DIAGNOSIS\((\w+)\)", (FOLDER / "list.def").read_text().lower(), re.I | re.M)


def test_each_is_listed_once_and_has_the_file_of_its_id():
    defined = [
        (file.stem, name)
        for file in FOLDER.rglob("*.c")
        for name in re.findall(r'\.id = "(.*?)"', file.read_text())
    ]
    assert sorted(defined) == sorted((name, name) for name in LISTED)


def test_each_has_a_case():
    cases = (ROOT / "tests/unit/test_diagnoses.c").read_text()
    assert [name for name in LISTED if not re.search(rf'{{\s*"{name}",', cases)] == []


def test_the_manual_has_an_entry_for_each_and_for_no_other():
    entries = re.findall(r"^### `(\w+)`", (ROOT / "docs/diagnoses.md").read_text(), re.M)
    assert sorted(entries) == sorted(LISTED)
