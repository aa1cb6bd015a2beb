"""The cap on disk use, and tracing in windows."""

import shutil

import pytest
from harness import Recording, bytes_in, gpuwhy, read_sim_log, record, union_length
from live import line_of, running, wait_for

CAP = 4_000_000
DENSE = {"launches": 400, "kernel_us": 1, "sleep_us": 6000, "GPUSIM_LAUNCH_US": 2}


def first_part(folder):
    return min((int(file.stem[5:]) for file in folder.glob("*/part-*")), default=0)


@pytest.fixture(scope="module")
def capped(long_job, tmp_path_factory):
    """A job that pauses early on, and then writes far more than its cap."""
    folder = tmp_path_factory.mktemp("capped")
    settings = {"GPUWHY_MAX_DISK": "4M", "GPUWHY_TRACE_ALL": 1, "GPUSIM_LOG": "truth", **DENSE}
    with running(long_job, folder, **settings) as live:
        live.run_for(30)
        live.tell("p")
        live.sizes = []

        def has_dropped(parts):
            live.sizes.append(bytes_in(live.path))
            return first_part(live.path) > parts

        wait_for(lambda: has_dropped(2))
        live.midway = live.report()
        wait_for(lambda: has_dropped(10), patience=300)
        live.final = live.finish("q")
    live.truth = read_sim_log(folder / "truth")
    return live


def test_the_folder_stays_under_the_cap(capped):
    assert CAP / 2 < max(capped.sizes) <= CAP
    assert (
        bytes_in(capped.path) + sum(it.stat().st_size for it in capped.path.glob("report.*")) <= CAP
    )
    assert not list(capped.path.glob("*/.*"))


def test_totals_cover_the_whole_run(capped):
    capture, (device,) = capped.final["capture"], capped.final["devices"]
    assert capture["complete"] and capture["detail_from_ns"] > 0
    kernels = [(work.start, work.end) for work in capped.truth if work.kind == "kernel"]
    window = capped.truth[-1].end - capped.truth[0].start
    assert device["window_ns"] + device["unseen_ns"] == window
    # A loaded machine may fold too slowly, or drain too late. The report then has to say so.
    if capture["unseen"] or capture["lost_events"]:
        assert device["kernels"] <= len(kernels) and capture["notes"]
        return
    assert (device["kernels"], device["busy_ns"]) == (len(kernels), union_length(kernels))
    assert device["h2d_bytes"] == sum(work.bytes for work in capped.truth if work.kind == "h2d")
    steady = device["steady"]
    assert steady["kernels"] == steady["steps"] * DENSE["launches"]
    assert steady["steps"] >= len(kernels) // DENSE["launches"] - 12


def test_the_finding_the_trend_and_an_early_stall_remain(capped):
    (device,) = capped.final["devices"]
    (finding,) = (found for found in capped.final["findings"] if found["cause"] == "host_wait")
    assert finding["site"]["line"] == line_of("sleep")
    assert finding["idle_ns"] == device["steady"]["causes"]["host_wait"]
    dropped_until = capped.final["capture"]["detail_from_ns"]
    (stall,) = (
        it for it in device["worst_stalls"] if (it["site"] or {}).get("line") == line_of("pause")
    )
    assert stall["from_ns"] < dropped_until and stall["idle_ns"] >= 1e9
    trend = device["trend"]
    assert trend[0]["from_ns"] < dropped_until < trend[-1]["to_ns"]
    assert sum(point["steps"] for point in trend) == device["steady"]["steps"]
    assert sum(point["idle_ns"] for point in trend) == device["steady"]["idle_ns"]
    text = " ".join(capped.text().split())
    assert all(words in text for words in ("Over the run", "Worst stalls", "cap on disk use"))


def test_a_capped_job_can_be_read_while_it_runs(capped):
    capture = capped.midway["capture"]
    assert (capture["ended"]["how"], capture["complete"]) == ("running", False)
    assert capture["detail_from_ns"] > 0 and capped.midway["verdict"] == "gpu_starved"


def test_the_kept_events_are_exported(capped):
    since = capped.final["capture"]["detail_from_ns"] / 1e9
    slices = capped.slices("--to", since + 1)
    assert min(piece["ts"] for piece in slices if piece["cat"] == "kernel") > (since - 5) * 1e6


def test_a_missing_part_ends_the_readable_stretch(capped, tmp_path):
    copy = shutil.copytree(capped.path, tmp_path / "copy")
    parts = sorted(copy.glob("*/part-*"))
    assert "name its folder" in gpuwhy("report", parts[0], status=1).stderr
    for part in parts:
        part.unlink()
    report = Recording(copy, None).report()
    assert not report["capture"]["complete"]
    assert 0 < report["devices"][0]["kernels"] < capped.final["devices"][0]["kernels"]
    assert report["findings"][0]["predicted_speedup"] is None


@pytest.mark.parametrize(
    ("option", "variable", "value"),
    [
        ("--max-disk", "GPUWHY_MAX_DISK", "lots"),
        ("--max-disk", "GPUWHY_MAX_DISK", "1K"),
        ("--device-windows", "GPUWHY_DEVICE_WINDOWS", "10s/5s"),
        ("--max-overhead", "GPUWHY_MAX_OVERHEAD", "0"),
        ("--max-overhead", "GPUWHY_MAX_OVERHEAD", "1,5"),
    ],
)
def test_a_bad_setting_is_named(faults, tmp_path, option, variable, value):
    assert (
        f"'{value}' is not"
        in gpuwhy("run", option, value, "--", "true", cwd=tmp_path, status=2).stderr
    )
    recording = record(faults["hooked"], "sleep", cwd=tmp_path, sim=True, **{variable: value})
    assert f"{variable}: '{value}' is not" in recording.job.stderr
    assert recording.report()["devices"][0]["kernels"] == 20


def in_windows(long_job, folder, **shape):
    options = ("--device-windows", "400ms/1s")
    with running(long_job, folder, how="run", options=options, GPUSIM_LOG="truth", **shape) as live:
        live.report_when(lambda report: any(it["window_ns"] > 3e9 for it in report["devices"]))
        report = live.finish("q")
    assert "traced in windows" in " ".join(report["capture"]["notes"])
    assert report["capture"]["lost_events"] == 0
    return report, read_sim_log(folder / "truth")


def test_time_between_windows_is_not_idle(long_job, tmp_path):
    report, truth = in_windows(long_job, tmp_path, launches=4, kernel_us=15000, sleep_us=0)
    (device,) = report["devices"]
    kernels = [(work.start, work.end) for work in truth if work.kind == "kernel"]
    assert device["scaled_ns"] > 1e9
    assert device["kernels"] == pytest.approx(len(kernels), abs=8)
    assert device["busy_ns"] == pytest.approx(union_length(kernels), rel=0.1)


def test_windows_are_enough_to_find_a_fault(long_job, tmp_path):
    report, _ = in_windows(long_job, tmp_path)
    steady, first = report["devices"][0]["steady"], report["findings"][0]
    assert (first["cause"], first["site"]["line"]) == ("host_wait", line_of("sleep"))
    assert steady["busy_ns"] == pytest.approx(steady["steps"] * 2_000_000, rel=0.05)
    assert first["predicted_speedup"] > 1
