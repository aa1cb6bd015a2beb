"""Links between the Markdown files, and mentions of the manual's pages anywhere else."""

import re
import subprocess

from harness import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("tests/*/*.md")])
SOURCES = ("analyzer", "examples", "packaging", "preload", "protocol", "scripts", "tests")


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_in(page):
    for name, anchor in re.findall(r"\]\((?![a-z]+:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        yield (page.parent / name).resolve() if name else page, anchor


def test_each_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.relative_to(ROOT)}: {target}#{anchor}"
        for page in PAGES
        for target, anchor in links_in(page)
        if not target.exists() or (anchor and anchor not in anchors_in(target))
    ]
    assert broken == []


def test_the_manuals_index_lists_each_page():
    index = ROOT / "docs/README.md"
    listed = {target for target, _ in links_in(index)}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {index}


def test_each_page_that_the_sources_name_exists():
    search = ["grep", "-rIoE", r"\bdocs/[A-Za-z/-]+\.md", *SOURCES, *PAGES]
    mentions = subprocess.check_output(search, cwd=ROOT, text=True).splitlines()
    assert [line for line in mentions if not (ROOT / line.rpartition(":")[2]).exists()] == []
