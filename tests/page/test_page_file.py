"""What the page holds, and when it is written."""

import json
import os

import pytest
from harness import Recording, gpuwhy, marked_line, record
from pages import (
    BYTES_MAX,
    MARKUP,
    ONE_WORKER,
    RECORDINGS,
    SLICE_FIELDS,
    Page,
    gaps_of,
    generate_ranks,
    hostile_trace,
    longest_gap,
    make_page,
    unpack,
    write_trace,
)
from timeline import LOADER, STEP, US, Timeline, training

FRAME = "html head meta meta meta title link style body noscript p pre script script"


def texts_in(value):
    if isinstance(value, str):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for item in items for text in texts_in(item)]


@pytest.mark.parametrize(
    "path",
    sorted(it for it in RECORDINGS.iterdir() if it.suffix != ".json"),
    ids=lambda it: it.name,
)
def test_it_says_all_that_the_json_report_does(path, tmp_path):
    output = gpuwhy("report", "--json", "--html", tmp_path / "page.html", path).stdout
    assert output == gpuwhy("report", "--json", path).stdout
    report, page = json.loads(output), Page(tmp_path / "page.html")
    shown = "\n".join(texts_in(page.data))
    for finding in report["findings"]:
        assert all(text in shown for text in (*finding["evidence"], finding["fix"]))
    assert all(note in shown for note in report["capture"]["notes"])
    assert report["verdict"].endswith(page.data["verdict"])
    for view in page.data["views"]:
        assert sum(row["share"] for row in view["step"]["rows"]) == pytest.approx(1, abs=1e-3)
        assert view["timeline"]["clips"]


def test_a_step_s_gaps_and_the_flame_graph_agree_with_the_ledger(tmp_path):
    trace = write_trace(tmp_path, training())
    steady = Recording(trace, None).report()["devices"][0]["steady"]
    page = make_page(tmp_path, trace)
    (clip,) = page.clips
    assert (clip["kind"], clip["ns"]) == ("typicalStep", STEP * US)
    assert sum(gap["ns"] for gap in gaps_of(clip)) * steady["steps"] == steady["idle_ns"]
    assert page.data["causes"][longest_gap(clip)["cause"]] == "data_loading"
    root, *nodes = page.view["flame"]["nodes"]
    by_cause = dict.fromkeys(steady["causes"], 0)
    for _, ns, cause, *frame in nodes:
        by_cause[page.data["causes"][cause]] += 0 if frame else ns
    assert (root[1], page.data["causes"][root[2]]) == (steady["idle_ns"], "data_loading")
    assert by_cause == steady["causes"]


def test_a_gap_s_chain_leads_from_the_training_thread_to_the_worker_s_line(tmp_path):
    page = make_page(tmp_path, ONE_WORKER)
    clip = page.clips[1]
    chain = longest_gap(clip)["chain"]
    rows = [clip["rows"][link[0]] for link in chain]
    assert (rows[0]["name"], rows[1]["thread"]) == ("training thread", "pt_data_pin")
    assert rows[-1]["name"].startswith("worker")
    doings = page.view["timeline"]["doings"]
    assert doings[chain[0][2]]["site"] == "one_worker.py:40"
    assert doings[chain[-1][2]]["site"] == "one_worker.py:22"


def test_a_long_run_keeps_its_one_pause_and_a_typical_step(tmp_path):
    page = make_page(tmp_path, generate_ranks(tmp_path, 1, 100_000, "pause", 0))
    typical, slowest = page.clips[:2]
    assert not page.view["timeline"]["sawAll"]
    assert typical["kind"] == "typicalStep" and typical["ns"] < 1e7
    assert longest_gap(slowest)["ns"] >= 1e10 and longest_gap(slowest)["chain"]
    assert page.path.stat().st_size < 200_000


def test_a_dense_step_with_long_names_is_merged_to_fit_and_keeps_its_idle_time(tmp_path):
    job = Timeline()
    for index in range(20_000):
        job.launch(100 + 20 * index, 4, f"{index}{'<' * 300}")
    trace = write_trace(tmp_path, job)
    page = make_page(tmp_path, trace)
    (clip,) = page.clips
    assert page.path.stat().st_size < BYTES_MAX and clip["resolution"] > 0
    assert sum(gap["ns"] for gap in gaps_of(clip)) == 19_999 * 16 * US
    assert sum(it["count"] for it in unpack(clip["rows"][0]["slices"], SLICE_FIELDS)) == 20_000


@pytest.mark.parametrize(("ranks", "options"), [(4, []), (40, []), (40, ["--whole"])])
def test_the_late_rank_comes_first_with_its_timeline(ranks, options, tmp_path):
    page = make_page(tmp_path, *options, generate_ranks(tmp_path, ranks, 60, "logging", 3))
    tiles = page.data["ranks"]["tiles"]
    assert len(tiles) == ranks
    assert [tile["label"] for tile in tiles if tile.get("isLate")] == [page.view["label"]]
    assert page.view["label"].startswith("rank 3,")
    assert page.data["causes"][longest_gap(page.clips[0])["cause"]] == "logging"


def test_a_summary_gets_a_page_without_a_timeline(tmp_path):
    (summary,) = generate_ranks(tmp_path, 1, 60, "logging", 0).glob("*/summary.gpuwhy")
    view = make_page(tmp_path, summary).view
    assert view["step"]["rows"] and not view["hasEvents"] and "timeline" not in view


def test_a_job_leaves_a_private_page_with_its_source_line(hostile):
    recording, source = hostile
    page = Page(recording.path / "report.html")
    (excerpt,) = page.finding("host_wait")["excerpts"]
    line = marked_line(source, "sleep")
    assert (excerpt["file"], excerpt["line"]) == (str(source), line)
    assert excerpt["lines"][line - excerpt["firstLine"]] == source.read_text().split("\n")[line - 1]
    assert page.path.stat().st_mode & 0o077 == 0
    assert " ".join(page.tags) == FRAME


def test_source_that_is_newer_than_the_job_is_not_shown(hostile, tmp_path):
    recording, source = hostile
    os.utime(source, (4e9, 4e9))
    try:
        (excerpt,) = make_page(tmp_path, recording.path).finding("host_wait")["excerpts"]
    finally:
        os.utime(source, (1e9, 1e9))
    assert "lines" not in excerpt and "changed" in excerpt["note"]


@pytest.mark.parametrize(
    ("name", "age", "is_shown"),
    [("train.py", 1e9, True), ("gpuwhy-cells-1/In[2]", 4e9, True), ("id_rsa", 1e9, False)],
)
def test_only_source_files_and_cells_are_read(name, age, is_shown, tmp_path):
    source = tmp_path / name
    source.parent.mkdir(exist_ok=True)
    source.write_text("one\ntwo\n")
    os.utime(source, (age, age))
    job = training(
        lambda job, *time: job.range(LOADER, *time, **{"Call stack": f"{source}(2): f;"})
    )
    (excerpt,) = make_page(tmp_path, write_trace(tmp_path, job)).finding("data_loading")["excerpts"]
    assert excerpt.get("lines") == (["one", "two"] if is_shown else None)


def test_redact_leaves_no_path_or_source(hostile, tmp_path):
    page = make_page(tmp_path, "--redact", hostile[0].path)
    assert "secret" not in page.text and "confidential" not in page.text
    assert page.finding("host_wait")["excerpts"][0]["line"] == marked_line(hostile[1], "sleep")


def test_kernel_names_add_no_markup(tmp_path):
    page = make_page(tmp_path, hostile_trace(tmp_path))
    assert " ".join(page.tags) == FRAME and "\x1b" not in page.text
    assert any(MARKUP in text for text in texts_in(page.view["timeline"]))


def test_a_job_does_not_replace_the_user_s_own_page(hostile, tmp_path):
    (tmp_path / "recording").mkdir()
    (tmp_path / "recording/report.html").write_text("<!DOCTYPE html>mine")
    program = hostile[1].with_name("secret_job")
    recording = record(program, "healthy", cwd=tmp_path, sim=True, how="run")
    assert (recording.path / "report.html").read_text() == "<!DOCTYPE html>mine"
    (ours,) = recording.path.glob("*/report.html")
    assert f"the timeline is in {ours}" in recording.job.stderr


def test_an_unused_gpu_gets_its_reason(hostile, tmp_path):
    program = hostile[1].with_name("secret_job")
    recording = record(program, "unused", cwd=tmp_path, sim=True, how="run")
    data = Page(recording.path / "report.html").data
    assert (data["verdict"], data["views"]) == ("unused", [])
    assert data["remarks"][0]["fix"] == recording.report()["findings"][0]["fix"]


def test_a_dash_prints_the_page_alone(tmp_path):
    assert (
        gpuwhy("report", "--html", "-", ONE_WORKER).stdout == make_page(tmp_path, ONE_WORKER).text
    )


def test_a_forgotten_file_name_does_not_cost_the_trace(tmp_path):
    trace = write_trace(tmp_path, training())
    before = trace.read_bytes()
    assert "is not a page" in gpuwhy("report", "--html", trace, ONE_WORKER, status=2).stderr
    assert trace.read_bytes() == before


@pytest.mark.parametrize(
    ("path", "reason"), [("absent/page.html", "No such file"), ("/dev/full", "No space left")]
)
def test_a_page_that_cannot_be_written_is_an_error(path, reason, tmp_path):
    result = gpuwhy("report", "--html", path, ONE_WORKER, cwd=tmp_path, status=1)
    assert f"cannot write {path}: {reason}" in result.stderr and "GPU idle" in result.stdout
