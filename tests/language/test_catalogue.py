"""The .po files against the texts that the sources mark."""

import pytest
from harness import COMMAND, ROOT, run

CHECK = ROOT / "scripts/translations"
CATALOGUES = sorted(ROOT.glob("analyzer/locale/*/*.po"))


def test_every_text_has_a_fitting_translation():
    result = run(CHECK, cwd=ROOT, status=None)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("catalogue", CATALOGUES, ids=lambda path: path.name)
def test_each_catalogue_is_built_in(catalogue):
    is_built_in = catalogue.read_bytes() in COMMAND.read_bytes()
    assert is_built_in, "run make, and list a new file in text/language.c"


@pytest.mark.parametrize(
    ("source", "entries", "complaint"),
    [
        ('tr("A new text.")', "", "Missing"),
        ('TR_LATER("A new text.")', 'msgid "A new text."\nmsgstr ""', "Missing"),
        ('tr_plural("%d owl", "%d owls", n == 1)', "", "Missing"),
        ("", 'msgid "An old text."\nmsgstr "旧"', "No longer used"),
        ('tr("%d of %s")', 'msgid "%d of %s"\nmsgstr "%s 中的 %d"', "format specifications"),
        ('tr("%d of %s")', 'msgid "%d of %s"\nmsgstr "%d"', "format specifications"),
        ('tr("Owls")', 'msgid "Owls"\nmsgstr "%s"', "format specifications"),
        ('tr("An owl")', 'msgid "An owl"\nmsgstr "枭"', "two ways"),
    ],
)
def test_the_check_finds_each_kind_of_fault(tmp_path, source, entries, complaint):
    header = CATALOGUES[0].read_text(encoding="utf-8").split("\n\n")[0]
    files = {
        "render/owl.c": f'tr("An owl"); {source};',
        "locale/zh/good.po": f'{header}\n\nmsgid "An owl"\nmsgstr "猫头鹰"\n',
        "locale/zh/other.po": f"{header}\n\n{entries}\n",
    }
    for name, text in files.items():
        path = tmp_path / "analyzer" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert complaint in run(CHECK, tmp_path, cwd=ROOT, status=1).stdout
