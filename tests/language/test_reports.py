"""Whole reports in both languages: no English left in Chinese, 80 columns, and no escapes."""

import re
import shutil

import pytest
from chinese import check_chinese, check_terminal_text, width
from harness import BUILD, PROGRAMS, ROOT, compile_program, gpuwhy, record, run
from timeline import Timeline, shape, training
from trace_files import Bench, Export, kineto

RECORDINGS = ROOT / "tests/recordings"
STORED = sorted(path.name for path in RECORDINGS.iterdir() if path.suffix != ".json")


def both(*arguments, cwd):
    """Paths are relative, so that no folder's name passes for English."""
    return [gpuwhy(*arguments, "--lang", code, cwd=cwd).stdout for code in ("en", "zh")]


def check(*arguments, cwd):
    if arguments[0] == "report" and "--verbose" not in arguments:
        check("report", "--verbose", *arguments[1:], cwd=cwd)
    english, chinese = both(*arguments, cwd=cwd)
    check_terminal_text(english)
    check_chinese(chinese)
    # A translation that drops or invents a measurement is wrong, however well it reads.
    measures = r"\d[\d.]*(?:\s+[nµm]?s\b|\s+[kMG]?B\b|%)"
    in_english, in_chinese = (
        sorted("".join(it.split()) for it in re.findall(measures, text))
        for text in (english, chinese)
    )
    assert in_chinese == in_english
    return chinese


@pytest.mark.parametrize("name", STORED)
def test_stored_recordings_and_their_diffs(name):
    check("report", "--price", "2.5", name, cwd=RECORDINGS)
    check("diff", "h200-c-program.gpuwhy", name, cwd=RECORDINGS)


@pytest.mark.parametrize("ranks", [3, 20])
@pytest.mark.parametrize("fault", ["logging", "kernels", "turns", "pause"])
def test_many_ranks(tmp_path, fault, ranks):
    run(BUILD / "generate-ranks", tmp_path, ranks, 60, fault, 1, cwd=tmp_path)
    assert "所有 GPU" in check("report", ".", cwd=tmp_path)
    check("diff", ".", ".", cwd=tmp_path)


def pausing_in(kind, name):
    return training(lambda job, *time: getattr(job, kind)(name, *time))


def one_block():
    job = Timeline()
    for step in range(20):
        job.call("cudaLaunchKernel", 100 + step)
        job.kernel(200 + 1000 * step, 1000, "scan", **shape(1, 256))
    return job


TRACES = {
    "loader": training(),
    "no pause": training(None),
    "no steps": training(step_name=None),
    "no kernels": training().drop("kernel", "gpu_memcpy"),
    "no launches": training().drop("cuda_runtime"),
    "no CUDA": training().drop("kernel", "gpu_memcpy", "cuda_runtime"),
    "one block": one_block(),
    **{name: pausing_in("range", name) for name in ("logging", "checkpoint", "MPI_Barrier")},
    **{name: pausing_in("call", name) for name in ("cudaMalloc", "cudaDeviceSynchronize")},
}


@pytest.mark.parametrize("write", [kineto, Export], ids=["kineto", "nsys"])
@pytest.mark.parametrize("name", TRACES)
def test_traces(tmp_path, name, write):
    check("report", Bench(tmp_path).write(write(TRACES[name])).name, cwd=tmp_path)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("language")
    return compile_program(PROGRAMS / "faults.c", folder / "job", cuda=True)


@pytest.mark.parametrize(
    ("fault", "variables"),
    [(fault, {}) for fault in ("loading", "logging", "healthy", "unused")]
    + [("sleep", {"GPUWHY_CUPTI": "none"}), ("sleep", {"CUDA_VISIBLE_DEVICES": "0,9"})],
    ids=str,
)
def test_simulated_jobs(program, tmp_path, fault, variables):
    (tmp_path / "samples.dat").write_bytes(bytes(4 << 20))
    record(program, fault, cwd=tmp_path, sim=True, how="run", **variables)
    check("report", "recording", cwd=tmp_path)
    (events,) = tmp_path.glob("recording/*/events.gpuwhy")
    (tmp_path / "cut.gpuwhy").write_bytes(events.read_bytes()[:-3])
    assert "截断" in re.sub(r"\s", "", check("report", "cut.gpuwhy", cwd=tmp_path))


def test_sources_hold_no_sentence_that_is_not_marked():
    """Covers the sentences of rare findings, which no report above has."""
    for_machines = re.compile(r"/(chrome/|json/(fill|writer)\.|language\.)")
    folders = ("text", "frameworks", "diagnose", "describe", "render", "page")
    files = [file for name in folders for file in (ROOT / "analyzer" / name).rglob("*.[ch]")]
    sources = [file for file in files if not for_machines.search(str(file.relative_to(ROOT)))]

    def texts(*options):
        common = ("--from-code=UTF-8", "--no-wrap", "--omit-header", "-o", "-")
        listing = run("xgettext", *common, *options, *sources, cwd=ROOT).stdout
        return set(re.findall(r'^msgid(?:_plural)? "(.*)"$', listing, re.MULTILINE))

    marks = ("-ktr", "-kTR_LATER", "-ktr_plural:1,2", "-kTR_PLURAL_LATER:1,2")
    unmarked = texts("--extract-all") - texts(*marks)
    phrases = {text for text in unmarked if re.search(r"\b[A-Za-z]?[a-z]+ [a-z]{2}", text)}
    assert phrases == {"(anonymous namespace)", "<frozen importlib"}


@pytest.mark.parametrize("file", ["a.py", "训练脚本.py", "pretrain_language_model.py", "训练" * 9])
def test_columns_line_up_whatever_the_width_of_names(tmp_path, file):
    job = training(lambda job, *time: job.function(f"{file}(12): prepare", *time))
    for step in job.of("cpu_op"):
        job.function(f"{file}(7): step", step["ts"] - 1, step["dur"] + 2)
    path = Bench(tmp_path).write(kineto(job))
    for text in both("report", path.name, cwd=tmp_path):
        check_terminal_text(text)
        rows = [line for line in text.split("\n\n")[2].splitlines() if file in line]
        assert len(rows) >= 2
        if width(file) < 30:
            assert len({width(row.split(file)[0]) for row in rows}) == 1


def test_the_columns_of_a_diff_line_up():
    paths = ("h200-one-worker.gpuwhy", "h200-healthy.gpuwhy")
    for text, title in zip(
        both("diff", *paths, cwd=RECORDINGS), ("Each step  ", "每步  "), strict=True
    ):
        table = text[text.index(title) :].split("\n\n")[0].splitlines()
        assert len(table) > 3
        assert {width(row.removesuffix(re.search(r"(  \S+:\d+)?$", row)[0])) for row in table} == {
            55
        }


def test_no_name_can_steer_the_terminal(tmp_path):
    odd = "x\x1b]0;title\x07\x9b2J\r\u202e\u2028y"
    job = training(lambda job, *time: job.function(f"{odd}.py(3): {odd}", *time))
    for event in job.of("kernel") + job.of("cpu_op"):
        event["name"] += odd
    path = Bench(tmp_path).write(kineto(job), name=f"{odd}.json")
    shutil.copy(RECORDINGS / "h200-healthy.gpuwhy", tmp_path / "other")
    for arguments in (("report", "--price", "\x1bc$2"), ("diff", "other")):
        for text in both(*arguments, path.name, cwd=tmp_path):
            check_terminal_text(text)
            assert "title" in text
    assert "\x1b" not in gpuwhy("report", f"{odd}.missing", cwd=tmp_path, status=1).stderr
