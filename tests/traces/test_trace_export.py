"""`gpuwhy export` on another profiler's trace."""

import json
from collections import defaultdict

from harness import gpuwhy
from timeline import PAUSE, STEPS, TRAINING_FIGURES, US, training
from trace_files import EPOCH, Export, figures, findings, kineto


def nanoseconds(microseconds):
    return round(microseconds * US)


def test_the_export_has_the_work_the_ranges_and_the_gaps(bench, either):
    slices = bench.open(either(training())).slices()
    by_category = defaultdict(list)
    for event in slices:
        by_category[event["cat"]].append(event)
    counts = {name: len(by_category[name]) for name in ("kernel", "gpu_memcpy", "cpu_op")}
    assert counts == {"kernel": 3 * STEPS, "gpu_memcpy": STEPS, "cpu_op": 4 * STEPS}
    assert len(by_category["user_annotation"]) == 2 * STEPS
    gaps = by_category["idle"]
    assert sum(nanoseconds(gap["dur"]) for gap in gaps) == TRAINING_FIGURES["idle_ns"]
    assert {gap["args"]["cause"] for gap in gaps if gap["dur"] > PAUSE} == {"data_loading"}


def test_an_export_reads_back_as_the_same_job(bench, either):
    path = bench.folder / "export.json.gz"
    gpuwhy("export", "-o", path, bench.write(either(training())))
    report = bench.report(path.read_bytes())
    assert figures(report["devices"][0]) == TRAINING_FIGURES
    assert report["devices"][0]["steady"]["basis"] == "annotation"
    assert findings(report) == ["data_loading"]


def test_slices_nest_even_where_the_trace_s_do_not(bench, either):
    job = training()
    job.range("outlives its step", 9000, 3000)
    job.operator("aten::ends_in_its_call", 1000, 100)
    job.call("cudaMalloc", 1050, 100)
    job.call("cudaFree", 2000, 100)
    job.operator("aten::begins_in_a_call", 2050, 100)
    job.launch(6400, 2000, "overlaps")
    tracks = defaultdict(list)
    for event in bench.open(either(job)).slices():
        start = nanoseconds(event["ts"])
        tracks[event["pid"], event["tid"]].append((start, start + nanoseconds(event["dur"])))
    for spans in tracks.values():
        assert not [(a, b) for a in spans for b in spans if a[0] < b[0] < a[1] < b[1]]


def test_ranks_keep_their_clocks_apart_by_what_they_differ(bench):
    first = bench.write(kineto(training()), "rank0.json")
    base = (EPOCH + 2500) * US
    second = bench.write(kineto(training(), origin=0, baseTimeNanoseconds=base), "rank1.json")
    events = json.loads(gpuwhy("export", "-o", "-", first, second).stdout)["traceEvents"]
    starts = defaultdict(list)
    for event in events:
        if event.get("cat") == "kernel":
            starts[event["pid"]].append(event["ts"])
    earlier, later = sorted(min(times) for times in starts.values())
    assert later - earlier == 2500


def test_the_export_never_overwrites_its_input(bench):
    path = bench.write(Export(training()))
    before = path.read_bytes()
    assert gpuwhy("export", "-o", path, path, status=None).returncode in (1, 2)
    assert path.read_bytes() == before
