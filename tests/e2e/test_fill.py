"""Busy is not full: jobs on the simulated GPU, and older recordings."""

import shutil
from pathlib import Path

import pytest
from harness import (
    BUILD,
    PROGRAMS,
    ROOT,
    Recording,
    compile_program,
    eventually,
    marked_line,
    record,
    run,
)

SMS = 108


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return compile_program(
        PROGRAMS / "shapes.c", tmp_path_factory.mktemp("fill") / "job", cuda=True
    )


def launch(program, folder, blocks, threads, shared=0, streams=1, steps=20, **variables):
    return record(
        program, blocks, threads, shared, streams, steps, cwd=folder, sim=True, **variables
    )


def underfilled(report):
    return [finding for finding in report["findings"] if finding["cause"] == "underfilled"]


def check_one_sm(recording, kernel, source, marker):
    report = recording.report()
    fill = report["devices"][0]["fill"]
    assert report["verdict"] == "gpu_busy" and fill["busy"] > 0.95
    assert fill["sms"] == SMS and fill["sm_coverage"] == pytest.approx(1 / SMS, rel=1e-4)
    (finding,) = underfilled(report)
    place = (source, marked_line(PROGRAMS / source, marker))
    assert (Path(finding["site"]["file"]).name, finding["site"]["line"]) == place
    text = " ".join(recording.text().split())
    assert f"the kernel {kernel} at {source}:{place[1]} uses 1 of {SMS} SMs" in text
    return fill


@pytest.mark.parametrize("steps", [20, 1], ids=["in a loop", "once"])
def test_one_thread_is_a_finding_with_its_kernel_and_line(shapes, tmp_path, steps):
    recording = launch(shapes, tmp_path, 1, 1, steps=steps)
    (kernel,) = check_one_sm(recording, "spin_kernel", "shapes.c", "go")["top_kernels"]
    assert kernel["full_name"] == "ops::spin_kernel(long)"


def nvcc_13():
    return shutil.which("nvcc") and "release 13." in run("nvcc", "--version", cwd=ROOT).stdout


def test_a_program_built_by_nvcc(tmp_path):
    if not nvcc_13():
        pytest.skip("needs nvcc from CUDA 13")
    flags = ("-cudart", "shared", "-g", f"-L{BUILD}/sim")
    run("nvcc", *flags, PROGRAMS / "one_thread.cu", "-o", "program", cwd=tmp_path)
    recording = record(tmp_path / "program", cwd=tmp_path, sim=True)
    check_one_sm(recording, "scale_spin_kernel", "one_thread.cu", "serial")
    (tmp_path / "fixed").mkdir()
    report = record(tmp_path / "program", "wide", cwd=tmp_path / "fixed", sim=True).report()
    assert report["devices"][0]["fill"]["sm_coverage"] == 1 and not underfilled(report)


def test_shared_memory_reaches_the_report_and_low_occupancy_is_no_finding(shapes, tmp_path):
    report = launch(shapes, tmp_path, 4096, 128, shared=41_000).report()
    fill = report["devices"][0]["fill"]
    assert (fill["sm_coverage"], fill["occupancy"]) == (1, 3 / 16)
    shape = fill["top_kernels"][0]["longest_launch"]
    assert (shape["shared_bytes"], shape["limited_by"]) == (41_000, "shared_memory")
    assert shape["registers"] > 0 and not underfilled(report)


def test_streams_fill_the_chip_together(shapes, tmp_path):
    report = launch(shapes, tmp_path, 18, 256, streams=6, steps=40).report()
    fill = report["devices"][0]["fill"]
    assert fill["top_kernels"][0]["sm_coverage"] == pytest.approx(1 / 6, rel=1e-4)
    assert fill["sm_coverage"] > 0.5 and not underfilled(report)


@pytest.mark.parametrize(
    ("variables", "reason"),
    [({"GPUSIM_NO_CUPTI": 1}, "estimated"), ({"GPUSIM_MIG": 2}, "unknown_chip")],
)
def test_nothing_is_guessed(shapes, tmp_path, variables, reason):
    report = launch(shapes, tmp_path, 1, 1, **variables).report()
    fill = report["devices"][0]["fill"]
    assert (fill["unknown_because"], fill["sm_coverage"]) == (reason, None)
    assert not underfilled(report)


def test_a_summary_gives_busy_time_and_no_bounds(shapes, tmp_path):
    recording = launch(shapes, tmp_path, 1, 1)
    summary = eventually(lambda: next(recording.path.glob("*/summary.gpuwhy"), None))
    fill = Recording(summary, None).report()["devices"][0]["fill"]
    assert fill["busy"] == recording.report()["devices"][0]["fill"]["busy"]
    assert (fill["unknown_because"], fill["sm_coverage"]) == ("no_events", None)


def test_nvidia_smi_reads_one_thread_as_a_busy_gpu(shapes, tmp_path):
    recording = launch(shapes, tmp_path, 1, 1, steps=200)
    fill = recording.report()["devices"][0]["fill"]
    assert fill["nvidia_smi"] > 0.9 and fill["busy"] > 0.9 and fill["sm_coverage"] < 0.01
    assert "nvidia-smi  Time with any kernel" in recording.text()


def test_an_older_recording_has_top_kernels_and_no_bounds():
    report = Recording(ROOT / "tests/recordings/h200-healthy.gpuwhy", None).report()
    fill = report["devices"][0]["fill"]
    assert (fill["unknown_because"], fill["sm_coverage"]) == ("no_shapes", None)
    assert fill["top_kernels"][0]["site"]["file"].endswith("healthy.py")
    assert not any(kernel["name"].startswith("_Z") for kernel in fill["top_kernels"])


def test_past_the_disk_cap_the_stretch_is_named():
    recording = Recording(ROOT / "tests/recordings/capped-hang", None)
    report = recording.report()
    fill = report["devices"][0]["fill"]
    assert 0 < report["capture"]["detail_from_ns"] <= fill["from_ns"] < fill["to_ns"]
    assert 0 < fill["top_kernels"][0]["launches"] < report["devices"][0]["kernels"]
    assert "Busy and full, from " in recording.text()
