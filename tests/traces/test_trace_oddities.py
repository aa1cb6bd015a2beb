"""Things that real profilers write, and that a plain reading would get wrong."""

from decimal import Decimal

import pytest
from timeline import PAUSE, PID, STEPS, TRAINING_FIGURES, US, Timeline, busy, training
from trace_files import (
    DEVICES,
    EPOCH,
    GPU,
    Export,
    dump,
    figures,
    findings,
    kineto,
    kineto_events,
    notes,
)

# Time


@pytest.mark.parametrize(
    ("first", "second", "window"),
    [("0.001", "20.124", 25_123), ("0.999", "20", 24_001), ("0.0005", "20.0015", 25_002)],
)
def test_times_since_1970_keep_their_nanoseconds(bench, first, second, window):
    job = Timeline()
    job.kernel(Decimal(first), Decimal("1.007"))
    job.kernel(Decimal(second), 5)
    device = bench.device(kineto(job))
    assert (device["window_ns"], device["busy_ns"]) == (window, 6007)


def test_base_time_and_devices_may_follow_the_events(bench):
    events = kineto_events(training(), origin=5000)
    late = dump({"traceEvents": events, "baseTimeNanoseconds": EPOCH * US, **DEVICES})
    report = bench.report(late)
    assert report == bench.report(kineto(training()))
    assert report["devices"][0]["name"] == GPU


def test_devices_may_be_undescribed(bench):
    for trace in (dump({"traceEvents": kineto_events(training())}), Export(training(), gpu=None)):
        device = bench.device(trace)
        assert (figures(device), device["name"]) == (TRAINING_FIGURES, None)


def test_work_of_no_duration_is_counted_and_bounds_the_window(bench, either):
    job = Timeline()
    for start, duration in ((100, 0), (150, 10), (200, 0), (300, 0)):
        job.launch(start, duration)
    device = bench.device(either(job))
    assert (device["kernels"], device["window_ns"], device["busy_ns"]) == (4, 200 * US, 10 * US)
    assert device["causes"] == {"launch": 190 * US}


def test_overlapping_work_on_one_stream_counts_once(bench, either):
    job = Timeline()
    for start, duration in ((100, 50), (137, 50), (140, 5), (200, 10)):
        job.launch(start, duration)
    device = bench.device(either(job))
    assert (device["busy_ns"], device["idle_ns"]) == (97 * US, 13 * US)


def test_negative_times_and_ranges_with_no_end(bench):
    job = training()
    job.range("still open", 50, None)
    assert bench.report(Export(job, origin=-35_000)) == bench.report(Export(training()))


def test_a_window_that_is_mostly_start_up_is_no_fault(bench, either):
    job = Timeline()
    job.launch(100, 10, "fill")
    job.call("cudaFree", 200, 790_000)
    job.call("cudaLaunchKernel", 800_000, 730_000)
    job.kernel(1_530_010, 10, "first")
    report = bench.report(either(job))
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert report["devices"][0]["causes"]["compile"] >= 730_000 * US


def test_start_up_before_busy_steps_is_set_apart(bench, either):
    job = busy()
    job.launch(-900_000, 10, "fill")
    job.call("cudaMalloc", -899_000, 790_000)
    report = bench.report(either(job))
    (device,) = report["devices"]
    assert device["idle_ns"] > 0.8 * device["window_ns"]
    assert (report["verdict"], report["findings"]) == ("gpu_busy", [])


def test_a_kernel_may_seem_to_start_before_its_launch(bench, either):
    job = Timeline()
    for start in (100, 200, 300):
        job.call("cudaLaunchKernel", start + 3)
        job.kernel(start, 50)
    assert bench.device(either(job))["causes"] == {"launch": 100 * US}


def test_records_that_lost_their_time_are_counted_as_lost(bench):
    job = training()
    job.kernel(-EPOCH, 5)
    job.operator("aten::add", -EPOCH, 5)
    report = bench.report(kineto(job))
    assert figures(report["devices"][0]) == TRAINING_FIGURES
    assert report["capture"]["lost_events"] == 2


def test_records_of_negative_duration_are_counted_as_lost(bench, either):
    job = training()
    job.kernel(900_000, -5)
    report = bench.report(either(job))
    assert figures(report["devices"][0]) == TRAINING_FIGURES
    assert report["capture"]["lost_events"] == 1


# Correlation


def test_the_gap_before_work_with_no_launch_is_unknown(bench, either):
    job = Timeline()
    job.kernel(100, 50, correlation=900)
    job.kernel(400, 50, correlation=901)
    job.launch(500, 50)
    assert bench.device(either(job))["causes"] == {"unknown": 250 * US, "launch": 50 * US}


def test_launches_with_no_device_records_are_inconclusive(bench, either):
    report = bench.report(either(training().drop("kernel", "gpu_memcpy")))
    assert (report["verdict"], report["devices"], report["findings"]) == ("inconclusive", [], [])
    assert report["capture"]["device_times"] == "none"
    assert "no kernel times" in notes(report)


def test_copies_without_their_kernels_are_inconclusive(bench, either):
    report = bench.report(either(training().drop("kernel")))
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])


def test_one_graph_launch_stands_for_all_its_nodes(bench, either):
    job = Timeline()
    job.call("cudaGraphLaunch", 80, 15)
    for node in range(50):
        job.kernel(100 + 11 * node, 10, f"node{node}")
    device = bench.device(either(job))
    assert (device["kernels"], device["causes"]) == (50, {"launch": 49 * US})


def test_two_processes_may_use_the_same_ids(bench, either):
    loading = training()
    logging = training(
        lambda job, *time: job.range("logging", *time), job=Timeline(PID + 1, 1), origin=2100
    )
    loading.events += logging.events
    devices = bench.report(either(loading))["devices"]
    largest = {
        device["index"]: max(device["causes"], key=device["causes"].get) for device in devices
    }
    assert largest == {0: "data_loading", 1: "logging"}
    assert [figures(device) for device in devices] == [TRAINING_FIGURES] * 2


@pytest.mark.parametrize("inner", ["{}_v3020", "cu{}"])
def test_a_call_may_be_recorded_twice_under_one_id(bench, either, inner):
    job = training()
    for call in job.of("cuda_runtime"):
        name = inner.format(call["name"]).replace("cucuda", "cu")
        category = "cuda_runtime" if name.startswith("cuda") else "cuda_driver"
        job.add(category, name, call["ts"] + 1, call["dur"] - 2, **call["args"])
    assert bench.device(either(job)) == bench.device(either(training()))


def test_call_names_may_carry_a_version(bench):
    job = training()
    for call in job.of("cuda_runtime"):
        call["name"] += "_v7000"
    assert bench.report(Export(job)) == bench.report(Export(training()))


def test_kernels_may_be_launched_by_the_driver_alone(bench):
    job = training()
    for call in job.of("cuda_runtime"):
        if call["name"] == "cudaLaunchKernel":
            call.update(cat="cuda_driver", name="cuLaunchKernel")
    assert bench.device(kineto(job)) == bench.device(kineto(training()))


# Schema


def test_the_top_level_may_be_an_array(bench):
    report = bench.report(dump(kineto_events(training())))
    assert figures(report["devices"][0]) == TRAINING_FIGURES
    assert findings(report) == ["data_loading"]


def test_the_old_schema(bench):
    old_names = {"kernel": "Kernel", "gpu_memcpy": "Memcpy", "gpu_memset": "Memset"}
    old_names.update(cuda_runtime="Runtime", cpu_op="Operator", user_annotation="Operator")
    old, new = training(), training()
    for job in (old, new):
        job.call("cudaMemsetAsync", 6200)
        job.work("gpu_memset", "Memset (Device)", 9940, 20, bytes=64)
    for event in old.events:
        event["cat"] = old_names[event["cat"]]
        event["tid"] = f"stream {event['tid']}" if "owner" in event else str(event["tid"])
    old.add("Trace", "PyTorch Profiler (0)", 0, 900_000, "Spans", "PyTorch Profiler")
    report = bench.report(kineto(old))
    assert report["devices"] == bench.report(kineto(new))["devices"]
    assert report["devices"][0]["busy_ns"] == TRAINING_FIGURES["busy_ns"] + 20 * US
    assert findings(report) == ["data_loading"]


def test_a_thread_may_have_a_negative_id_and_no_operators(bench):
    job = Timeline()
    for start in (100, 200, 300):
        job.launch(start, 50, tid=-549_452_224)
    assert bench.device(kineto(job))["causes"] == {"launch": 100 * US}


def test_what_is_drawn_on_a_gpu_row_need_not_be_work(bench):
    job = training()
    job.work("cuda_sync", "Stream Sync", 0, 90_000)
    job.work("gpu_user_annotation", "ProfilerStep#1", 0, 90_000)
    job.work("gpu_user_annotation", "enumerate(DataLoader)#Iter.__next__", 0, 90_000)
    job.of("cpu_op")[0]["args"].update(stream=7, device=0)
    assert bench.device(kineto(job)) == bench.device(kineto(training()))


def test_calls_named_invalid_and_very_long_kernel_names(bench):
    job = training()
    name = "void kernel<" + "int, " * 1100 + "int>()"
    for call in job.of("cuda_runtime"):
        call["name"] = "INVALID"
    job.of("kernel")[0]["name"] = name
    report = bench.report(kineto(job))
    assert figures(report["devices"][0]) == TRAINING_FIGURES
    assert "unknown" not in report["devices"][0]["causes"]
    assert name in {event["name"] for event in bench.open(kineto(job)).slices()}


def test_hip_calls_on_device_nine(bench):
    job = training(job=Timeline(device=9))
    for call in job.of("cuda_runtime"):
        call["name"] = call["name"].replace("cuda", "hip")
    device = bench.device(kineto(job))
    assert device["index"] == 9
    assert device["causes"] == bench.device(kineto(training()))["causes"]


def test_an_export_may_have_kernels_and_no_other_table(bench):
    job = training().drop("gpu_memcpy", "cpu_op", "user_annotation", "cuda_runtime")
    report = bench.report(Export(job, gpu=None))
    (device,) = report["devices"]
    assert (device["kernels"], list(device["causes"])) == (3 * STEPS, ["unknown"])
    assert "no NVTX ranges" in notes(report)


def test_an_export_with_no_cuda_tables_is_inconclusive(bench):
    export = Export(training().drop("gpu_memcpy", "kernel", "cuda_runtime"))
    export.rows["DIAGNOSTIC_EVENT"].append((2, "No CUDA events collected. Does it use CUDA?"))
    report = bench.report(export)
    assert (report["verdict"], report["devices"]) == ("inconclusive", [])
    assert "No CUDA events collected" in notes(report)


def test_range_names_may_be_text_or_ids(bench):
    report = bench.report(Export(training(), names_by_id=True))
    assert report == bench.report(Export(training()))
    assert findings(report) == ["data_loading"]


def test_whole_graphs_are_work(bench):
    job = Timeline()
    job.launch(100, 10)
    for replay in range(20):
        job.call("cudaGraphLaunch_v10000", 95 + 40 * replay, 30)
        job.work("gpu_graph", "", 130 + 5001 * replay, 5000)
    report = bench.report(Export(job))
    (device,) = report["devices"]
    assert (report["verdict"], device["kernels"]) == ("gpu_busy", 1)
    assert device["busy_ns"] == (10 + 20 * 5000) * US
    assert "--cuda-graph-trace=node" in notes(report)


# Interpretation


def test_launches_that_block_on_a_busy_gpu_get_no_blame(bench, either):
    report = bench.report(either(busy(launch_duration=1900)))
    assert (report["verdict"], report["findings"]) == ("gpu_busy", [])
    assert report["devices"][0]["idle_ns"] == 59 * US


def test_collectives_count_as_busy_and_the_report_says_so(bench, either):
    def all_reduce(job, start, duration):
        job.launch(start + 20, duration - 20, "ncclDevKernel_AllReduce_Sum_f32_RING_LL")

    report = bench.report(either(training(all_reduce)))
    extra = STEPS * (PAUSE - 21) * US
    assert report["devices"][0]["busy_ns"] == TRAINING_FIGURES["busy_ns"] + extra
    assert "wait for other ranks" in notes(report)
