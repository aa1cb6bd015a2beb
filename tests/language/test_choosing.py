"""Which language comes out. None of the locales named here need be installed."""

import json

import pytest
from harness import (
    COMMAND,
    PROGRAMS,
    ROOT,
    WITH_SIM,
    compile_program,
    eventually,
    gpuwhy,
    record,
    run,
)

UPLOAD = ROOT / "tests/recordings/h200-upload.gpuwhy"
WORDS = {"en": "host-device copies", "zh": "数据传输"}


def with_variables(variables, *arguments):
    return run(COMMAND, *arguments, cwd=ROOT, **variables)


def languages_of(text):
    return [code for code, words in WORDS.items() if words in text]


@pytest.mark.parametrize(
    ("options", "variables", "language"),
    [
        ("", {}, "en"),
        ("--lang zh", {"LC_ALL": "C"}, "zh"),
        ("--lang zh-CN", {"GPUWHY_LANG": "en"}, "zh"),
        ("--lang en", {"GPUWHY_LANG": "zh", "LC_ALL": "zh_CN.UTF-8"}, "en"),
        ("", {"GPUWHY_LANG": "zh", "LC_ALL": "C"}, "zh"),
        ("", {"GPUWHY_LANG": "en", "LANGUAGE": "zh_CN"}, "en"),
        ("", {"LANG": "zh_CN.UTF-8"}, "zh"),
        ("", {"LANG": "zh_SG.utf8"}, "zh"),
        ("", {"LANG": "zh_CN"}, "zh"),
        ("", {"LANG": "zh_CN.GBK"}, "en"),
        ("", {"LANG": "zha"}, "en"),
        ("", {"LANG": "de_DE.UTF-8"}, "en"),
        ("", {"LC_MESSAGES": "zh_CN.UTF-8", "LANG": "en_US.UTF-8"}, "zh"),
        ("", {"LC_ALL": "en_US.UTF-8", "LC_MESSAGES": "zh_CN.UTF-8"}, "en"),
        ("", {"LANGUAGE": "fr::zh_CN:en", "LANG": "C.UTF-8"}, "zh"),
        ("", {"LANGUAGE": "en_GB:zh_CN", "LANG": "zh_CN.UTF-8"}, "en"),
        ("", {"LANGUAGE": "zh_CN", "LC_ALL": "C", "LANG": "zh_CN.UTF-8"}, "en"),
    ],
    ids=str,
)
def test_the_first_setting_decides(options, variables, language):
    result = with_variables(variables, "report", *options.split(), UPLOAD)
    assert (languages_of(result.stdout), result.stderr) == ([language], "")


@pytest.mark.parametrize("code", ["fr", "", "english", "z"])
def test_an_unknown_language_is_wrong_usage(code):
    assert "--lang needs en or zh" in gpuwhy("report", "--lang", code, UPLOAD, status=2).stderr


def test_a_bad_variable_is_named_and_passed_over():
    result = with_variables({"GPUWHY_LANG": "fr", "LANG": "zh_CN.UTF-8"}, "report", UPLOAD)
    assert "GPUWHY_LANG needs en or zh, not 'fr'" in result.stderr
    assert languages_of(result.stdout) == ["zh"]


@pytest.mark.parametrize(
    "command", [("report", "--json"), ("diff", "--json", UPLOAD), ("export", "-o", "-")], ids=str
)
def test_what_scripts_read_ignores_the_environment(command):
    chinese = {"GPUWHY_LANG": "zh", "LC_ALL": "zh_CN.UTF-8"}
    assert (
        with_variables(chinese, *command, UPLOAD).stdout
        == with_variables({}, *command, UPLOAD).stdout
    )


def without_sentences(value):
    if isinstance(value, list):
        return [without_sentences(item) for item in value]
    if not isinstance(value, dict):
        return value
    prose = ("evidence", "fix", "notes", "not_the_problem")
    return {key: key in prose or without_sentences(item) for key, item in value.items()}


@pytest.mark.parametrize("path", sorted(UPLOAD.parent.glob("*.gpuwhy")), ids=lambda it: it.stem)
def test_the_option_translates_only_the_sentences_of_json(path):
    english, chinese = (
        json.loads(gpuwhy("report", "--json", "--lang", code, path).stdout) for code in WORDS
    )
    assert without_sentences(chinese) == without_sentences(english)
    assert not any(finding["fix"].isascii() for finding in chinese["findings"])


def test_the_page_follows_the_locale_beside_english_json(tmp_path):
    page = tmp_path / "report.html"
    result = with_variables({"LANG": "zh_CN.UTF-8"}, "report", "--json", "--html", page, UPLOAD)
    assert json.loads(result.stdout)["findings"][0]["fix"].isascii()
    assert WORDS["zh"] in page.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("choosing")
    return compile_program(PROGRAMS / "faults.c", folder / "job", cuda=True), "sleep"


def reports_left_in(folder):
    paths = [folder / "report.txt", folder / "report.html"]
    eventually(lambda: all(path.exists() for path in paths))
    return [path.read_text(encoding="utf-8") for path in paths]


def test_the_collectors_reports_follow_the_jobs_locale(job, tmp_path):
    recording = record(*job, cwd=tmp_path, sim=True, LANG="zh_CN.UTF-8")
    assert all("GPU 空闲" in text for text in reports_left_in(recording.path))


def test_run_takes_the_option_for_all_its_reports(job, tmp_path):
    command = (COMMAND, "run", "--lang", "zh", "-o", "out", "--", *job)
    result = run(WITH_SIM, *command, cwd=tmp_path, LC_ALL="C")
    assert all("GPU 空闲" in text for text in (result.stderr, *reports_left_in(tmp_path / "out")))
