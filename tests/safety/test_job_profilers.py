"""A job's own profiler works as it would alone, and gpuwhy still sees the rest of the run."""

import os
import signal

import pytest
from comparing import collector_in, compare, hear, launcher, python, started, stop, tell
from harness import WITH_SIM, Recording, gpuwhy, record

ALONE, SHARING_WITHOUT_THREAD_IDS, SHARING = 130200, 130300, 130500


def profile(build, folder, kind, version):
    program = build("profiling", cuda=True)
    recording = compare(
        program, kind, how="run", cwd=folder, sim=True, GPUSIM_CUPTI_VERSION=version
    )
    assert recording.job.stdout == "10 kernels\n"
    return recording


@pytest.mark.parametrize(
    ("kind", "version"),
    [
        ("subscribing", ALONE),
        ("buffers", ALONE),
        ("subscribing", SHARING),
        ("buffers", SHARING),
        ("exclusive", SHARING),
    ],
)
def test_a_profiler_that_needs_cupti_alone_gets_it_and_estimates_follow(
    build, tmp_path, kind, version
):
    recording = profile(build, tmp_path, kind, version)
    report = recording.report()
    assert [spot["reason"] for spot in report["capture"]["unseen"]] == ["other_profiler"]
    assert (report["verdict"], report["capture"]["device_times"]) == ("gpu_starved", "estimated")
    assert report["findings"][0]["site"]["function"] == "train"
    gpuwhy("report", "--fail-if-idle", 20, recording.path, status=3)


@pytest.mark.parametrize("version", [SHARING_WITHOUT_THREAD_IDS, SHARING])
def test_a_profiler_that_shares_cupti_costs_no_record(build, tmp_path, version):
    report = profile(build, tmp_path, "sharing", version).report()
    assert (report["capture"]["unseen"], report["capture"]["device_times"]) == ([], "measured")
    assert report["devices"][0]["kernels"] == 90
    assert report["findings"][0]["site"]["function"] == "train"
    assert report["capture"]["cupti_version"].startswith("13.")


def test_an_unknown_major_version_of_cupti_is_never_decoded(build, tmp_path):
    program = build("launching", cuda=True)
    recording = record(program, "launch", cwd=tmp_path, sim=True, GPUSIM_CUPTI_VERSION=140000)
    capture = recording.report()["capture"]
    assert capture["device_times"] == "estimated"
    assert "not one that gpuwhy knows" in " ".join(capture["notes"])


def test_dlsym_still_searches_from_its_caller(tmp_path):
    code = """if True:
        import ctypes
        libc = ctypes.CDLL(None)
        libc.dlsym.restype, libc.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
        for handle in (0, -1, libc._handle):
            for name in (b"strlen", b"cuptiNoSuchFunction"):
                found = libc.dlsym(ctypes.c_void_p(handle), name)
                print(bool(found), (libc.dlerror() or b"").endswith(name))
    """
    compare(*python(code), how="preload", cwd=tmp_path)


PROFILES_TWICE = """import torch
data = torch.ones(64, device='cuda')
data.add_(1).sum().item()
input('ready\\n')
for _ in range(2):
    with torch.profiler.profile():
        data.add_(1).sum().item()
    data.add_(1).sum().item()
input('profiled\\n')
"""


@pytest.mark.frameworks
def test_a_collector_that_misses_the_profilers_turns_does_not_take_them_for_windows(tmp_path):
    command = (WITH_SIM, *launcher("preload"), "python", "-c", PROFILES_TWICE)
    with started(*command, cwd=tmp_path) as job:
        collector = collector_in(tmp_path)
        stop(collector)
        tell(job)
        assert hear(job) == "profiled"
        os.kill(collector, signal.SIGCONT)
        job.communicate(b"\n")
        text = Recording(tmp_path / "recording", None).text()
    assert "another profiler" in " ".join(text.split()) and "windows" not in text
