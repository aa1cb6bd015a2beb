"""What a report makes of a trace's annotations, operators, stacks and OS calls."""

import pytest
from timeline import (
    LOADER,
    PAUSE,
    PID,
    STEP,
    STEPS,
    TRAINING_FIGURES,
    US,
    Timeline,
    in_loader,
    training,
)
from trace_files import Export, figures, findings, kineto, notes


def first_finding(report):
    return report["findings"][0]


def test_a_loader_s_range_is_data_loading(bench, either):
    report = bench.report(either(training()))
    (device,) = report["devices"]
    assert figures(device) == TRAINING_FIGURES
    assert device["causes"]["data_loading"] == (STEPS - 1) * (PAUSE - 1) * US
    assert device["causes"]["transfer"] >= STEPS * 200 * US
    assert (report["verdict"], findings(report)) == ("gpu_starved", ["data_loading"])
    assert first_finding(report)["detail"] == "in_training_thread"
    assert (first_finding(report)["site"], first_finding(report)["inferred"]) == (None, False)
    assert "gpuwhy run" in notes(report)


def test_loading_on_another_thread_that_nobody_waits_for_gets_no_blame(bench, either):
    def prefetch(job, start, duration):
        job.range(LOADER, start, duration / 3, tid=PID + 9)
        job.range("score", start, duration)

    assert findings(bench.report(either(training(prefetch)))) == ["host_compute"]


@pytest.mark.parametrize(
    ("name", "basis"),
    [("ProfilerStep#{}", "annotation"), ("iteration {}", "annotation"), (None, "repeat")],
)
def test_steps_come_from_annotations_or_else_from_the_launches(bench, either, name, basis):
    steady = bench.device(either(training(step_name=name)))["steady"]
    assert (steady["basis"], steady["steps_seen"], steady["steps"]) == (basis, STEPS, STEPS - 1)
    assert steady["step_ns"] == steady["median_step_ns"] == STEP * US


@pytest.mark.parametrize(
    ("name", "cause", "shown"),
    [
        ("load_batch", "data_loading", "load_batch"),
        ("wandb.log", "logging", "wandb.log"),
        ("save checkpoint", "checkpoint", "save checkpoint"),
        ("MPI_Barrier", "peer_wait", "MPI_Barrier"),
        ("log_prob", "host_compute", "log_prob"),
        ("decode 31", "host_compute", "decode"),
    ],
)
def test_a_range_is_named_and_may_give_the_cause(bench, either, name, cause, shown):
    trace = either(training(lambda job, *time: job.range(name, *time)))
    finding = first_finding(bench.report(trace))
    assert (finding["cause"], finding["within"]) == (cause, {"kind": "range", "name": shown})
    assert shown in bench.open(trace).text()


def test_a_long_operator_is_named(bench):
    report = bench.report(kineto(training(lambda job, *time: job.operator("aten::sort", *time))))
    assert first_finding(report)["cause"] == "host_compute"
    assert first_finding(report)["within"] == {"kind": "operator", "name": "aten::sort"}
    assert "with_stack=True" in notes(report)


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("operator", "aten::conv1d", "launch"),
        ("range", "Optimizer.step#AdamW.step", "launch"),
        ("range", "## Call CompiledFxGraph f ##", "launch"),
        ("range", "score", "host_compute"),
    ],
)
def test_a_framework_s_slow_way_to_a_launch_is_dispatch(bench, kind, name, cause):
    job = Timeline()
    for index in range(20):
        getattr(job, kind)(name, 100 + 3000 * index, 2950)
        job.launch(2900 + 3000 * index, 20)
    assert findings(bench.report(kineto(job))) == [cause]


def test_bare_host_time_is_inferred_from_the_length_of_the_gap(bench, either):
    finding = first_finding(bench.report(either(training(pause=None))))
    assert (finding["cause"], finding["inferred"]) == ("host_compute", True)
    job = Timeline()
    for index in range(200):
        job.launch(100 + 900 * index, 20)
    assert findings(bench.report(either(job))) == ["launch"]


def test_a_read_back_and_the_gap_after_it_are_sync(bench, either):
    job = Timeline()
    for step in range(STEPS):
        start = 100 + 500 * step
        job.range(f"ProfilerStep#{step}", start - 20, 499)
        job.launch(start, 200)
        job.operator("aten::item", start + 10, 220)
        job.call("cudaMemcpyAsync", start + 15, 195)
        job.copy("DtoH", start + 202, 2, 4)
        job.call("cudaStreamSynchronize", start + 212, 8)
    report = bench.report(either(job))
    assert findings(report) == ["sync"]
    assert report["devices"][0]["d2h_bytes"] == 4 * STEPS


def test_copies_within_the_device_are_busy(bench, either):
    job = Timeline()
    job.call("cudaMemcpyAsync", 90)
    job.copy("DtoD", 100, 50, 4096)
    device = bench.device(either(job))
    assert (device["busy_ns"], device["h2d_bytes"], device["d2h_bytes"]) == (50 * US, 0, 0)


def test_python_functions_give_the_user_s_innermost_frame(bench):
    def log(job, start, duration):
        job.function("train.py(40): report", start, duration)
        job.function("logging/__init__.py(1479): info", start + 1, duration - 2)
        job.function("<built-in method flush of _io.TextIOWrapper object at 0x7f>", start + 2, 900)

    job = training(log)
    job.function("train.py(70): main", 0, STEPS * STEP + 200)
    finding = first_finding(bench.report(kineto(job)))
    assert finding["cause"] == "logging"
    assert finding["site"] == {"file": "train.py", "line": 40, "function": "report"}
    assert "is in report (train.py:40)." in finding["evidence"][0]


def test_an_operator_s_call_stack_gives_the_line(bench):
    def load(job, *time):
        stack = "torch/utils/data/dataloader.py(517): __next__;train.py(42): <module>;"
        job.range(LOADER, *time, **{"Call stack": stack})

    finding = first_finding(bench.report(kineto(training(load))))
    assert finding["site"] == {"file": "train.py", "line": 42, "function": "<module>"}


def test_autograd_s_pauses_pass_to_the_main_thread(bench, either):
    job = training(in_loader)
    for event in job.of("cuda_runtime") + job.of("cpu_op"):
        event["tid"] = PID + 1
    for operator in job.of("cpu_op"):
        operator["name"] = "autograd::engine::evaluate_function: MmBackward0"
    assert findings(bench.report(either(job))) == ["data_loading"]


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        (["fopen", "fread", "fclose"], "data_loading"),
        (["fwrite", "fflush"], "logging"),
        (["nanosleep"], "host_wait"),
    ],
)
def test_os_calls_give_the_cause(bench, calls, cause):
    def pause(job, start, duration):
        for index, name in enumerate(calls):
            job.os_call(name, start + index * (duration // len(calls)), duration // len(calls))

    report = bench.report(Export(training(pause)))
    assert findings(report) == [cause]
    assert "add osrt" not in notes(report)
    assert "add osrt" in notes(bench.report(Export(training())))


def test_a_native_call_chain_gives_the_program_s_function(bench):
    export = Export(training(lambda job, *time: job.call("cudaMalloc", *time, chain=1)))
    frames = (
        ("cudaMalloc", "/usr/lib/libcudart.so.12"),
        ("grow", "/app/sim"),
        ("main", "/app/sim"),
    )
    for depth, (function, module) in enumerate(frames):
        row = (1, export.string(function), export.string(module), depth)
        export.rows["CUDA_CALLCHAINS"].append(row)
    finding = first_finding(bench.report(export))
    assert (finding["cause"], finding["site"]["function"]) == ("allocation", "grow")


def test_work_that_was_submitted_and_did_not_start_is_not_blamed_on_the_host(bench, either):
    job = Timeline()
    for index in range(20):
        job.call("cudaLaunchKernel", 100 + 10 * index)
        job.kernel(200 + 5000 * index, 100)
    report = bench.report(either(job))
    assert (report["verdict"], list(report["devices"][0]["causes"])) == (
        "inconclusive",
        ["unknown"],
    )


def test_a_pause_that_is_most_of_a_lone_pass_comes_first_with_no_prediction(bench):
    job = Timeline()
    job.range("scripted", 15_100, 300_000)
    for index in range(300):
        start = 100 * index + (300_200 if index > 150 else 0)
        job.operator("aten::add", start, 90)
        job.launch(start + 50, 10, f"kernel{index}")
    first, *others = bench.report(kineto(job))["findings"]
    assert (first["id"], first["predicted_speedup"]) == ("one_off", None)
    assert [other["cause"] for other in others] == ["launch"]
