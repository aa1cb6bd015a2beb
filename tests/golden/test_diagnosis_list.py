"""Each diagnosis is one file, one line in the list, one test and one entry in the manual."""

import re
import textwrap

from harness import ROOT

FOLDER = ROOT / "analyzer/diagnose"
LISTS = re.findall(r'^#include "diagnose/(.*)"', (FOLDER / "list.def").read_text(), re.M)
LISTED = [
    name.lower()
    for path in LISTS
    for name in re.findall(r"^DIAGNOSIS\((\w+)\)", (FOLDER / path).read_text(), re.M)
]
CASES = "".join(file.read_text() for file in (ROOT / "tests/unit").glob("test_*diagnoses.c"))


def test_each_is_listed_once_and_has_the_file_of_its_id():
    defined = [
        (file.stem, name)
        for file in FOLDER.rglob("*.c")
        for name in re.findall(r'\.id = "(.*?)"', file.read_text())
    ]
    assert sorted(defined) == sorted((name, name) for name in LISTED)


def test_each_has_a_case():
    assert [name for name in LISTED if not re.search(rf'{{\s*"{name}",', CASES)] == []


def test_the_manual_has_an_entry_for_each_and_for_no_other():
    pages = "".join(page.read_text() for page in (ROOT / "docs/diagnoses").glob("*.md"))
    entries = re.findall(r"^### `(\w+)`", pages, re.M)
    assert sorted(entries) == sorted(LISTED)


def test_the_example_for_contributors_is_a_real_diagnosis():
    file, case = re.findall(r"```c\n(.*?)   ```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)
    assert textwrap.dedent(file) == (FOLDER / "output/log_fsync.c").read_text()
    assert case.strip() in CASES
