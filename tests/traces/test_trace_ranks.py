"""Several traces, or a folder of them, as the ranks of one job."""

import gzip
import json

import pytest
from harness import gpuwhy
from timeline import STEP, STEPS, Timeline, busy, in_loader, training
from trace_files import Export, kineto, notes


def of_rank(job, rank):
    return kineto(job, distributedInfo={"backend": "nccl", "rank": rank})


def report_on(*paths):
    return json.loads(gpuwhy("report", "--json", *paths).stdout)


def ranks(report):
    return {device["trace"].rsplit("/")[-1]: device["rank"] for device in report["devices"]}


def test_files_and_their_folder_give_one_report_that_names_the_starved_rank(bench):
    paths = [bench.write(of_rank(busy(), 1), "a.json"), bench.write(of_rank(training(), 0), "b")]
    report = report_on(*paths)
    assert report == report_on(bench.folder) == report_on(*paths, paths[0])
    assert ranks(report) == {"a.json": 1, "b": 0}
    assert report["verdict"] == "gpu_starved"
    assert [(f["cause"], f["rank"]) for f in report["findings"]] == [("data_loading", 0)]


def test_ranks_come_from_the_trace_then_its_name_then_its_place(bench):
    marked = training()
    marked.range("MPI Rank 5", 0, None)
    bench.write(Export(marked), "mpi-rank9.sqlite")
    bench.write(Export(training()), "host_rank-0.sqlite")
    assert "order" not in notes(report_on(bench.folder))
    bench.write(Export(training()), "other.sqlite")
    report = report_on(bench.folder)
    assert ranks(report) == {"mpi-rank9.sqlite": 5, "host_rank-0.sqlite": 0, "other.sqlite": 1}
    assert "order of their files" in notes(report)


def test_traces_of_one_rank_are_kept_apart(bench):
    report = report_on(bench.write(of_rank(busy(), 3)), bench.write(of_rank(training(), 3)))
    assert [device["rank"] for device in report["devices"]] == [3, 3]
    assert "same rank" in notes(report)


def test_a_folder_s_other_files_are_passed_over(bench):
    trace = kineto(training())
    bench.write(gzip.compress(trace), "trace.json.gz")
    bench.write(trace, "trace.json")
    bench.write(b'{"learning_rate": 0.1}', "config.json")
    bench.write(json.dumps([{"label": 1}] * 500).encode(), "labels.json")
    bench.write(b"loss 0.3\n", "train.log")
    gpuwhy("export", "-o", bench.folder / "export.json", bench.folder)
    result = gpuwhy("report", "--json", bench.folder)
    report = json.loads(result.stdout)
    assert (list(ranks(report)), result.stderr) == (["trace.json.gz"], "")
    assert report["capture"]["complete"] is True


def test_ranks_may_each_have_a_subfolder(bench):
    for rank in (0, 1):
        bench.write(kineto(training()), f"rank{rank}/trace.json")
    assert [device["rank"] for device in report_on(bench.folder)["devices"]] == [0, 1]


def test_an_unreadable_rank_is_named(bench):
    good, bad = bench.write(kineto(training()), "rank0.json"), bench.write(b"", "rank1.json")
    result = gpuwhy("report", "--json", bench.folder)
    assert "rank1.json: the file is empty" in result.stderr
    assert json.loads(result.stdout)["capture"]["complete"] is False
    assert "rank1.json" in gpuwhy("report", good, bad, status=1).stderr


def test_a_rank_without_device_records_is_named(bench):
    bench.write(kineto(training()), "rank0.json")
    bench.write(kineto(training().drop("kernel", "gpu_memcpy")), "rank1.json")
    assert "rank1.json has no GPU activity" in notes(report_on(bench.folder))


def test_a_folder_of_nsys_reports_gets_the_command(bench):
    bench.write(b"NVIDIA Tegra Profiler Report", "run.nsys-rep")
    assert "nsys export" in gpuwhy("report", bench.folder, status=1).stderr
    bench.write(Export(training()), "run.sqlite")
    assert gpuwhy("report", bench.folder).stderr == ""


def test_other_json_does_not_hide_the_ranks_folders(bench):
    bench.write(b'{"lr": 0.1}', "config.json")
    paths = [bench.write(kineto(busy()), f"rank{rank}/{rank}.json") for rank in (1, 3)]
    gpuwhy("export", "-o", bench.folder / "gaps.json", *paths)
    assert ranks(report_on(bench.folder)) == {"1.json": 1, "3.json": 3}


def test_a_number_that_all_the_paths_share_is_no_rank(bench):
    paths = [bench.write(kineto(busy()), f"lora_rank8/{name}") for name in "ab"]
    assert ranks(report_on(*paths)) == {"a": 0, "b": 1}


def data_parallel(pause, kernel=3000):
    """Steps of 10 ms, in which what is not a pause or a kernel is an all-reduce."""
    job = Timeline()
    for step in range(STEPS):
        start = 100 + step * STEP
        job.range(f"ProfilerStep#{step}", start, STEP - 1)
        in_loader(job, start + 1, pause)
        job.launch(start + pause + 15, kernel)
        job.call("cudaLaunchKernel", start + pause + 20)
        job.kernel(start + pause + kernel + 15, 9980 - kernel - pause, "ncclKernel_AllReduce")
        job.call("cudaStreamSynchronize", start + pause + 30, STEP - pause - 33)
    return job


@pytest.mark.parametrize(("pause", "verdict"), [(6000, "gpu_starved"), (1, "gpu_busy")])
def test_ranks_that_wait_in_a_collective_for_a_starved_one_are_not_busy(bench, pause, verdict):
    for rank in range(8):
        bench.write(of_rank(data_parallel(pause if rank == 3 else 1), rank))
    assert report_on(bench.folder)["verdict"] == verdict


@pytest.mark.parametrize(
    ("pauses", "alike"),
    [
        ((1, 6000, 1, 6000), "rank 3"),
        ((1, 6000, 1, 5500), "rank 3"),
        ((5200, 6000, 1, 5500), "ranks 0 and 3"),
        ((1, 6000, 1, 1), None),
        ((5500, 6000, 5400, 5300), None),
    ],
)
def test_ranks_that_share_the_late_one_s_reason_are_named(bench, pauses, alike):
    for rank, pause in enumerate(pauses):
        bench.write(of_rank(data_parallel(pause), rank))
    first = report_on(bench.folder)["findings"][0]
    evidence = " ".join(first["evidence"])
    assert (first["rank"], first["cause"]) == (1, "data_loading")
    assert (f"about as long on {alike}," if alike else "the others spend") in evidence
    assert first["predicted_speedup"] == pytest.approx(2.5, rel=0.1)


def test_a_rank_that_is_slow_for_another_reason_still_limits_the_gain(bench):
    shapes = (1, 3000), (6000, 3000), (5500, 3000), (1, 8000), (1, 3000)
    for rank, shape in enumerate(shapes):
        bench.write(of_rank(data_parallel(*shape), rank))
    first = report_on(bench.folder)["findings"][0]
    assert "about as long on rank 2," in " ".join(first["evidence"])
    assert first["predicted_speedup"] == pytest.approx(10 / 9, rel=0.02)


def test_a_sync_is_not_cleared_by_time_in_a_collective(bench):
    trace = kineto(data_parallel(1))
    assert "Not the problem" not in gpuwhy("report", "--verbose", bench.write(trace)).stdout
    trace = trace.replace(b"ncclKernel", b"gemm")
    assert "Not the problem" in gpuwhy("report", "--verbose", bench.write(trace)).stdout


@pytest.mark.parametrize(("kernel", "is_named"), [(3000, False), (8700, True)])
def test_a_rank_is_not_late_if_it_may_wait_longer_for_a_missing_one(bench, kernel, is_named):
    """The longer kernel leaves next to no time in which rank 1 could be waiting."""
    for rank, pause in enumerate((1, 1000)):
        job = data_parallel(pause, kernel)
        bench.write(kineto(job, distributedInfo={"rank": rank, "world_size": 3}))
    late = [device["collectives"]["late"] for device in report_on(bench.folder)["devices"]]
    assert late == [False, is_named]
    text = gpuwhy("report", bench.folder).stdout
    assert ("Of the ranks on record, rank 1 is the last" in text) == is_named
    assert "is late" not in text and "take turns" not in text


def pipeline(stages, batches=4, work=2000, transfer=50):
    """Equal stages, each of which receives, computes and sends: all forward, then all back."""
    jobs = [Timeline() for _ in range(stages)]
    free = [100] * stages

    def run_kernel(stage, end, name):
        jobs[stage].launch(free[stage], end - free[stage], name)
        free[stage] = end + 1

    for step in range(STEPS):
        starts = list(free)
        for order in (range(stages), range(stages)[::-1]):
            for batch in range(batches):
                for stage, onward in zip(order, [*order[1:], None]):
                    run_kernel(stage, free[stage] + work + 37 * ((step + batch) % 5), "gemm")
                    if onward is not None:
                        end = max(free[stage], free[onward]) + transfer
                        run_kernel(stage, end, "ncclKernel_SendRecv")
                        run_kernel(onward, end, "ncclKernel_SendRecv")
        for job, start, end in zip(jobs, starts, free):
            job.range(f"ProfilerStep#{step}", start - 11, end - start - 1)
    return jobs


def test_no_stage_of_an_even_pipeline_is_late(bench):
    for rank, job in enumerate(pipeline(4)):
        bench.write(of_rank(job, rank))
    (finding,) = report_on(bench.folder)["findings"]
    assert (finding["cause"], finding["rank"]) == ("peer_wait", None)
    assert "micro-batches" in finding["fix"]
