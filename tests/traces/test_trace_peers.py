"""Other people's code checks ours: PyTorch's profiler writes a trace, and HTA reads an export."""

import json
from pathlib import Path

import pytest
from harness import JOBS, ROOT, WITH_SIM, Recording, gpuwhy, record, run
from timeline import TRAINING_FIGURES, US, training
from trace_files import findings

pytestmark = pytest.mark.frameworks

PROFILED = Path(__file__).with_name("profiled.py")


def profile(folder, script, *arguments):
    run(WITH_SIM, "python", PROFILED, "trace.json", JOBS / script, *arguments, cwd=folder)
    return Recording(folder / "trace.json", None)


def per_step(report, figure):
    (device,) = report["devices"]
    assert device["steady"]["steps"] >= 5
    return device["steady"][figure] / device["steady"]["steps"]


def hta_figures(source, folder):
    """HTA takes a folder, with one trace for each rank."""
    (folder / "export").mkdir()
    gpuwhy("export", "-o", folder / "export/trace.json", source)
    tools = run(ROOT / "scripts/python-tools", "peer", cwd=ROOT, timeout=600).stdout.strip()
    script = ROOT / "tests/bench/hta_breakdown.py"
    return json.loads(run(f"{tools}/python", script, "export", cwd=folder).stdout)


def test_a_recording_agrees_with_pytorch_s_profiler(tmp_path):
    theirs = profile(tmp_path, "healthy.py", "--steps", 20).report()
    ours = record("python", JOBS / "healthy.py", "--steps", 20, cwd=tmp_path, sim=True).report()
    assert per_step(theirs, "kernels") == per_step(ours, "kernels") > 10
    assert per_step(theirs, "busy_ns") == pytest.approx(per_step(ours, "busy_ns"), rel=0.01)


def test_pytorch_s_trace_of_a_slow_loader_names_it(tmp_path):
    report = profile(tmp_path, "slow_loading.py", "--steps", 15).report()
    assert (report["verdict"], findings(report)[0]) == ("gpu_starved", "data_loading")
    assert report["findings"][0]["site"]["file"].endswith("slow_loading.py")


def test_hta_finds_the_same_idle_time_in_the_export_of_a_recording(tmp_path):
    recording = record("python", JOBS / "big_upload.py", "--steps", 10, cwd=tmp_path, sim=True)
    (device,) = recording.report()["devices"]
    work = [event for event in recording.slices() if "stream" in event["args"]]
    copying_us = sum(e["dur"] for e in work if "HtoD" in e["name"] or "DtoH" in e["name"])
    theirs = hta_figures(recording.path, tmp_path)
    # HTA counts copies as busy, and rounds both ends of all work to microseconds.
    assert theirs["window_us"] == pytest.approx(device["window_ns"] / US, abs=2)
    assert theirs["idle_us"] == pytest.approx(
        device["idle_ns"] / US - copying_us, abs=2 * len(work)
    )


def test_hta_finds_the_same_idle_time_in_the_export_of_a_trace(bench, either):
    job = training()
    theirs = hta_figures(bench.write(either(job)), bench.folder)
    copying_us = sum(copy["dur"] for copy in job.of("gpu_memcpy"))
    assert theirs["window_us"] * US == TRAINING_FIGURES["window_ns"]
    assert (theirs["idle_us"] + copying_us) * US == TRAINING_FIGURES["idle_ns"]
