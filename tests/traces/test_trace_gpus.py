"""One process that drives two GPUs."""

import pytest
from timeline import STEP, STEPS, Timeline
from trace_files import kineto

HALF = STEP // 2


def split_model(copies):
    """The host queues a whole step at once. Each GPU works for half of it, one after the other."""
    job = Timeline()
    for step in range(STEPS):
        start = 100 + step * STEP
        job.range(f"ProfilerStep#{step}", start, STEP - 1)
        for device in (0, 1):
            job.device = device
            queued, begins = start + 40 * device, start + 100 + device * (HALF - 100)
            job.call("cudaLaunchKernel", queued + 10)
            job.kernel(begins, HALF - 120, f"half{device}")
            if copies:
                job.call("cudaMemcpyAsync", queued + 30)
                job.copy("PtoP", begins + HALF - 120, 10, 1_000_000)
        job.call("cudaDeviceSynchronize", start + 90, STEP - 100)
    return job


def test_gpus_that_take_turns_get_one_finding_and_no_unexplained_time(bench):
    report = bench.report(kineto(split_model(copies=True)))
    assert [finding["id"] for finding in report["findings"]] == ["other_gpu"]
    for device in report["devices"]:
        steady = device["steady"]
        assert steady["causes"]["peer_wait"] == pytest.approx(steady["window_ns"] / 2, rel=0.05)
    # A trace does not show whether the model would fit on one.
    assert report["findings"][0]["predicted_speedup"] is None


def test_queued_work_is_not_said_to_wait_for_a_gpu_that_hands_it_nothing(bench):
    second = bench.report(kineto(split_model(copies=False)))["devices"][1]["steady"]
    assert second["causes"].get("peer_wait", 0) < second["idle_ns"] / 10
