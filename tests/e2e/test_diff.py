"""`gpuwhy diff`, and the limits that make a command fail in CI."""

import json

import pytest
from harness import PROGRAMS, gpuwhy, marked_line, record
from timeline import US, Timeline, in_loader
from trace_files import Bench, Export, kineto

WORK = 4000


def job(pauses, kernels=3, upload=1_000_000, annotated=True):
    """Steps of 4 ms, each followed by that many microseconds of loading."""
    timeline = Timeline()
    start = 100
    for step, pause in enumerate([*pauses, pauses[-1]]):
        if annotated:
            timeline.range(f"ProfilerStep#{step}", start, WORK + pause - 1)
        timeline.call("cudaMemcpyAsync", start + 10, 20)
        timeline.copy("HtoD", start + 40, 200, upload)
        length = 3600 // kernels
        for layer in range(kernels):
            timeline.call("cudaLaunchKernel", start + 55 + 10 * layer)
            timeline.kernel(start + 240 + length * layer, length, f"layer{layer}")
        if pause:
            in_loader(timeline, start + WORK, pause - 1)
        start += WORK + pause
    return timeline


def uneven(pause, steps=20):
    return [pause + (-60, 90, -30, 0)[step % 4] for step in range(steps)]


def without_steps():
    timeline = Timeline()
    timeline.call("cudaMalloc", 1200, 7000)
    timeline.launch(1000, 100, "first")
    timeline.launch(9000, 100, "second")
    return timeline


def with_missing_work():
    return job(uneven(6000)).drop("kernel")


@pytest.fixture
def write(tmp_path):
    return Bench(tmp_path).write


def diff(before, after):
    return json.loads(gpuwhy("diff", "--json", before, after).stdout)


def words(before, after):
    return " ".join(gpuwhy("diff", before, after).stdout.split())


def gate(before, after, percent, status):
    result = gpuwhy("diff", "--fail-if-slower", percent, before, after, status=status)
    assert result.stdout == gpuwhy("diff", before, after).stdout
    return result.stderr


@pytest.mark.parametrize("second", [kineto, Export])
def test_a_gain_has_an_interval_and_the_cause_that_moved(write, second):
    before, after = write(kineto(job(uneven(6000)))), write(second(job(uneven(1000))))
    result = diff(before, after)
    assert (result["schema"], result["verdict"], result["speedup"]) == (1, "faster", 2)
    assert (result["before"]["step_ns"], result["after"]["step_ns"]) == (10_000 * US, 5000 * US)
    assert result["interval"]["low"] <= 2 <= result["interval"]["high"]
    assert result["causes"]["data_loading"]["change_ns"] == -5000 * US
    assert (result["changes"], result["notes"], result["work_differs"]) == ([], [], False)
    for side in ("before", "after"):
        idle = sum(cause[f"{side}_ns"] for cause in result["causes"].values())
        assert result[side]["busy_ns"] + idle == pytest.approx(result[side]["step_ns"], abs=10)
    assert diff(after, before)["verdict"] == "slower"


def test_the_text_has_its_parts_in_order(write, tmp_path):
    write(kineto(job(uneven(6000, 22))), "a.json")
    write(kineto(job(uneven(1000, 22))), "b.json")
    text = gpuwhy("diff", "a.json", "b.json", cwd=tmp_path).stdout
    parts = ["BEFORE: a.json", "AFTER: b.json", "Faster: 10.0 ms -> 5.0 ms per step (-50.0%)"]
    parts += ["Speed-up 2.00x; 95% confidence interval 1.9", "Predicted", "Each step"]
    parts += ["-5.0 ms", "GPU working", "What changed", "how equal runs usually differ"]
    positions = [text.index(part) for part in parts]
    assert positions == sorted(positions)
    assert max(map(len, text.splitlines())) <= 80


def test_a_slowdown_fails_only_beyond_the_limit(write):
    before, after = write(kineto(job(uneven(6000)))), write(kineto(job(uneven(7000))))
    assert "10.00% longer on device 0, over the limit of 9.5%" in gate(before, after, "9.5%", 3)
    assert gate(before, after, "10", 0) == ""
    assert gate(after, before, "0", 0) == ""
    assert gate(before, before, "0", 0) == ""


def test_one_long_step_is_within_noise(write):
    before = write(kineto(job(uneven(6000))))
    after = write(kineto(job([*uneven(6000, 15), 40_000, *uneven(6000, 4)])))
    assert diff(before, after)["verdict"] == "within_noise"
    assert "Within noise" in words(before, after)
    assert "but within noise" in gate(before, after, "5", 0)


def test_few_steps_give_a_result_with_a_wide_interval(write):
    before, after = write(kineto(job(uneven(6000, 2)))), write(kineto(job(uneven(7000, 2))))
    result = diff(before, after)
    assert result["verdict"] == "within_noise"
    assert result["interval"]["high"] / result["interval"]["low"] > 1.25
    assert "too few steps" in gate(before, after, "5", 1)
    gate(before, after, "25", 0)
    gate(before, write(kineto(job(uneven(20_000, 2)))), "25", 3)


def test_runs_without_steps_are_compared_whole(write):
    def once(pause):
        timeline = Timeline()
        for number in range(3):
            timeline.launch(1000 + number * (9000 + pause), 9000, f"kernel{number}")
        return write(kineto(timeline))

    result = diff(once(27_000), once(0))
    assert (result["verdict"], result["speedup"], result["whole_runs"]) == ("faster", 3, True)
    assert "only if both did the same task" in " ".join(result["notes"])


def test_a_run_that_is_only_shorter_is_not_faster(write):
    before = write(kineto(job(uneven(1000, 40), annotated=False)))
    after = write(kineto(job(uneven(9000, 1), annotated=False)))
    assert diff(before, after)["verdict"] != "faster"


def with_kernels(name=None, **arguments):
    timeline = job(uneven(1000))
    for kernel in timeline.of("kernel"):
        kernel["name"] += name or "_sgemm"
        kernel["args"].update(arguments)
    return timeline


def in_graphs():
    timeline = with_kernels()
    kernels = timeline.of("kernel")
    dropped = set()
    for number, kernel in enumerate(kernels):
        if number % 3:
            dropped.add(kernel["args"]["correlation"])
            kernel["args"]["correlation"] = kernels[number - 1]["args"]["correlation"]
    timeline.events = [e for e in timeline.events if e["args"].get("correlation") not in dropped]
    return timeline


@pytest.mark.parametrize(
    ("after", "name", "text"),
    [
        (with_kernels("_gemm_bf16"), "precision", "Precision: fp32 -> bf16"),
        (with_kernels(grid=[64, 1, 1]), "work_threads", "8.00x as many GPU threads"),
        (in_graphs(), "graphs", "graphs were turned on, and launch 67%"),
    ],
)
def test_what_the_kernels_show_to_have_changed_is_named(write, after, name, text):
    paths = write(kineto(with_kernels())), write(kineto(after))
    assert [(change["kind"], change["name"]) for change in diff(*paths)["changes"]] == [
        ("kernels", name)
    ]
    assert text in words(*paths)


@pytest.mark.parametrize(
    ("timeline", "reason"),
    [
        (without_steps(), "no repeating steps were found in AFTER"),
        (job(uneven(6000)).drop("kernel", "gpu_memcpy"), "no GPU work is on record for AFTER"),
    ],
)
def test_a_limit_that_cannot_be_checked_does_not_pass(write, timeline, reason):
    before, after = write(kineto(job(uneven(6000)))), write(kineto(timeline))
    result = diff(before, after)
    assert (result["verdict"], result["reason"]) == ("not_comparable", reason)
    assert (result["speedup"], result["causes"], result["after"]["step_ns"]) == (None, None, None)
    assert reason in words(before, after)
    assert reason in gate(before, after, "1000", 1)
    assert diff(after, before)["reason"] == reason.replace("AFTER", "BEFORE")


def test_different_work_is_named_and_warned_of(write):
    before = write(kineto(job(uneven(6000))))
    after = write(Export(job(uneven(6000), kernels=6, upload=2_000_000), gpu="H100"))
    result = diff(before, after)
    assert result["work_differs"]
    assert [(change["kind"], change["after"]) for change in result["changes"]] == [
        ("gpu", "H100"),
        ("kernels", 6 * 8 * 64),
    ]
    text = words(before, after)
    for part in ("The work in a step differs", "3 kernels -> 6 kernels", "1.0 MB -> 2.0 MB"):
        assert part in text


def test_repeats_are_not_called_steps(write):
    before = write(kineto(job(uneven(6000))))
    after = write(kineto(job(uneven(1000), annotated=False)))
    text = words(before, after)
    assert "per repeat" in text
    assert "AFTER has only a repeating pattern" in text


def test_an_inconclusive_side_has_no_causes(write):
    before, after = write(kineto(with_missing_work())), write(kineto(job(uneven(1000))))
    assert diff(before, after)["causes"] is None
    assert "BEFORE is inconclusive" in words(before, after)


def test_ranks_are_paired_and_any_one_can_fail(write, tmp_path):
    for folder, pauses in (("before", (6000, 6000, 6000)), ("after", (6000, 9000))):
        for rank, pause in enumerate(pauses):
            trace = kineto(job(uneven(pause)), distributedInfo={"rank": rank})
            write(trace, f"{folder}/{9 - rank}.json")
    before, after = tmp_path / "before", tmp_path / "after"
    result = diff(before, after)
    pairs = [(pair["after"]["rank"], pair["verdict"]) for pair in result["devices"]]
    assert pairs == [(0, "within_noise"), (1, "slower")]
    assert result["changes"] == [{"kind": "gpu", "name": "count", "before": 3, "after": 2}]
    assert "BEFORE has GPUs with no counterpart" in words(before, after)
    assert "rank 1" in gate(before, after, "5", 3)


def test_recordings_give_lines_and_settings(faults, sleepy, tmp_path):
    after = record(faults["hooked"], "healthy", cwd=tmp_path, sim=True, MKL_NUM_THREADS=17)
    result = diff(sleepy.path, after.path)
    line = marked_line(PROGRAMS / "faults.c", "sleep")
    assert result["causes"]["host_wait"]["before_site"]["line"] == line
    assert ("MKL_NUM_THREADS", "17") in [(c["name"], c["after"]) for c in result["changes"]]
    text = words(sleepy.path, after.path)
    assert f"faults.c:{line}" in text
    assert "Each run is from a simulated GPU" in text


def test_a_trace_against_a_recording_is_not_like_for_like(write, sleepy):
    trace = write(kineto(job(uneven(6000))))
    result = diff(trace, sleepy.path)
    assert (result["settings_compared"], result["versions_compared"]) == (False, False)
    assert "not like for like" in " ".join(result["notes"])
    assert "AFTER is from a simulated GPU." in result["notes"]


def test_an_unreadable_side_is_named(write, tmp_path):
    good, missing = write(kineto(job(uneven(6000)))), tmp_path / "missing"
    for paths in ((good, missing), (missing, good)):
        result = gpuwhy("diff", *paths, status=1)
        assert (result.stdout, str(missing) in result.stderr) == ("", True)


def idle_gate(path, percent, status):
    result = gpuwhy("report", "--fail-if-idle", percent, path, status=status)
    assert result.stdout == gpuwhy("report", path).stdout
    return result.stderr


def test_a_report_fails_only_beyond_the_idle_limit(write):
    trace = write(kineto(job(uneven(6000))))
    assert "idle for 64.00% of the steady state" in idle_gate(trace, "63.9", 3)
    assert idle_gate(trace, "64", 0) == ""


@pytest.mark.parametrize(
    "timeline",
    [without_steps(), with_missing_work(), job(uneven(6000)).drop("kernel", "gpu_memcpy")],
)
def test_idle_time_that_cannot_be_judged_does_not_pass(write, timeline):
    assert "cannot be judged" in idle_gate(write(kineto(timeline)), "50", 1)


def test_missing_records_leave_a_range_of_limits_open(write):
    timeline = job(uneven(6000))
    timeline.events = [event for event in timeline.events if event["name"] != "layer1"]
    trace = write(kineto(timeline))
    for percent, status in (("60", 3), ("70", 1), ("80", 0)):
        idle_gate(trace, percent, status)


def test_an_unused_gpu_fails_any_idle_limit(faults, sleepy, tmp_path):
    unused = record(faults["hooked"], "unused", cwd=tmp_path, sim=True)
    assert "no work" in idle_gate(unused.path, "100", 3)
    assert "no GPU work" in gate(sleepy.path, unused.path, "5", 1)
