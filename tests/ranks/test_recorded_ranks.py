"""Two ranks of a C job on the simulated NCCL, each under a `gpuwhy run` of its own."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import (
    BUILD,
    COMMAND,
    PROGRAMS,
    WITH_SIM,
    Recording,
    compile_program,
    marked_line,
    record,
    run,
)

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
    assert all(device["unseen_ns"] + device["scaled_ns"] for device in report["devices"])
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


def record_children(program, folder, place, fault="sleep", **variables):
    """Both ranks under one collector. `place` is their variables, with {} for the rank."""
    script = " ".join(f"{place.format(rank)} {program} 1 {fault} &" for rank in (0, 1)) + " wait"
    return record(
        "sh", "-c", script, cwd=folder, how="run", sim=True, GPUSIM_DEVICES=2, **variables
    )


OPEN_MPI = "OMPI_COMM_WORLD_RANK={0} OMPI_COMM_WORLD_LOCAL_RANK={0} OMPI_COMM_WORLD_SIZE=2"
# gpuwhy does not read these, so it sees what torch.multiprocessing.spawn would show it.
UNANNOUNCED = "PMI_RANK={0} PMI_SIZE=2"


def test_mpirun_s_ranks_are_not_those_of_the_slurm_step_around_it(program, tmp_path):
    slurm = {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 3}
    report = record_children(program, tmp_path, OPEN_MPI, **slurm).report()
    assert (first_finding(report), report["ranks"]["missing"]) == (SLEEPS, [])
    assert not any("numbered" in note for note in report["capture"]["notes"])


@pytest.mark.parametrize("around", [{}, {"SLURM_PROCID": 0, "SLURM_STEP_NUM_TASKS": 1}])
def test_ranks_that_no_launcher_numbered_go_by_their_gpus(program, tmp_path, around):
    report = record_children(program, tmp_path, UNANNOUNCED, "compute", **around).report()
    assert [(device["rank"], device["index"]) for device in report["devices"]] == [(0, 0), (1, 1)]
    assert (report["verdict"], first_finding(report)) == ("gpu_starved", (1, "peer_wait", None))
    assert any("order of their GPUs" in note for note in report["capture"]["notes"])


def test_unnumbered_ranks_of_a_larger_job_get_no_numbers_and_are_not_called_busy(program, tmp_path):
    report = record_children(program, tmp_path, UNANNOUNCED, "compute", WORLD_SIZE=4).report()
    assert [device["rank"] for device in report["devices"]] == [None, None]
    assert report["verdict"] != "gpu_busy"
    assert any("Set RANK" in note for note in report["capture"]["notes"])
