"""Each diagnosis is one file, one line in the list, one test and one entry in the manual."""

import re
import textwrap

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


def test_the_example_for_contributors_is_a_real_diagnosis():
    file, case = re.findall(r"```c\n(.*?)   ```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)
    assert textwrap.dedent(file) == (FOLDER / "idle/log_fsync.c").read_text()
    assert case.strip() in (ROOT / "tests/unit/test_diagnoses.c").read_text()
