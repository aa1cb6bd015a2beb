"""Two ranks of a C job on the simulated NCCL, each under a `gpuwhy run` of its own."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BUILD, COMMAND, PROGRAMS, WITH_SIM, Recording, compile_program, marked_line, run

SOURCE = PROGRAMS / "ranks.c"
SLEEPS = (1, "host_wait", marked_line(SOURCE, "sleep"))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("ranks") / "ranks"
    return compile_program(SOURCE, path, f"-L{BUILD}/sim", "-lnccl", cuda=True)


def record_ranks(program, folder, fault="sleep", steps=20, **variables):
    """No launcher gives them a common job id."""

    def run_rank(rank):
        command = (WITH_SIM, COMMAND, "run", "-o", "out", "--", program, 1, fault, steps)
        place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2, "GPUSIM_DEVICES": 2}
        return run(*command, cwd=folder, **place, **variables)

    with ThreadPoolExecutor() as pool:
        jobs = list(pool.map(run_rank, (0, 1)))
    return Recording(folder / "out", jobs)


def first_finding(report):
    first = report["findings"][0]
    return first["rank"], first["cause"], (first["site"] or {}).get("line")


def test_hosts_with_no_common_id_are_merged_and_the_last_to_end_reports(program, tmp_path):
    recording = record_ranks(program, tmp_path)
    report = recording.report()
    assert (first_finding(report), report["ranks"]["missing"]) == (SLEEPS, [])
    assert report["ranks"]["matched"] >= 10
    assert any("Rank 1 is late" in job.stderr for job in recording.job)
    assert not any("missing" in job.stderr for job in recording.job)
    assert "Rank 1 is late" in (recording.path / "report.txt").read_text()


def test_a_second_run_in_the_folder_is_not_mixed_with_the_first(program, tmp_path):
    record_ranks(program, tmp_path)
    report = record_ranks(program, tmp_path, "compute", steps=12).report()
    assert [device["kernels"] for device in report["devices"]] == [36, 36]
    assert first_finding(report) == (1, "peer_wait", None)


def test_ranks_traced_in_windows_are_matched(program, tmp_path):
    recording = record_ranks(program, tmp_path, steps=70, GPUWHY_DEVICE_WINDOWS="1s/2s")
    report = recording.report()
    assert all(device["unseen_ns"] for device in report["devices"])
    assert first_finding(report) == SLEEPS


def test_a_rank_that_only_waits_is_not_blamed_without_the_other(program, tmp_path):
    recording = record_ranks(program, tmp_path)
    for host in filter(lambda path: path.is_dir(), list(recording.path.iterdir())):
        if Recording(host, None).report()["devices"][0]["rank"] == 1:
            shutil.rmtree(host)
    report = recording.report()
    assert report["ranks"]["missing"] == [{"first": 1, "last": 1}]
    assert report["devices"][0]["collectives"]["waiting_ns"] is None
    assert report["verdict"] == "inconclusive"
    text = " ".join(recording.text().split())
    assert "may be waiting for the missing ranks" in text and "upper bound" not in text
