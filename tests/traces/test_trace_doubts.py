"""Traces whose plain reading would name the wrong cause, or none."""

import pytest
from timeline import LOADER, PID, STEP, STEPS, US, Timeline, training
from trace_files import HARDWARE_BITS, Export, findings, kineto, notes


def text_of(bench, content):
    return " ".join(bench.open(content).text().split())


def back_to_back(steps=6, stalls=(), stall_range=LOADER):
    """Steps of 20 kernels of 1 ms. Those in `stalls` begin with a pause of 100 ms."""
    job = Timeline()
    time = 100
    for step in range(steps):
        start = time
        if step in stalls:
            job.range(stall_range, time + 1, 99_000)
            time += 100_000
        for layer in range(20):
            job.operator("aten::mm", time + 2, 15)
            job.launch(time + 15, 998, f"layer{layer}")
            time += 1000
        job.range(f"ProfilerStep#{step}", start, time - start)
    return job


def test_a_cut_that_takes_records_from_the_middle_does_not_read_as_idle(bench):
    job = back_to_back()
    job.events.sort(
        key=lambda event: ("correlation" in event["args"]) * (1 + (30_000 < event["ts"] < 90_000))
    )
    text = kineto(job)
    first_lost = next(e for e in job.of("cuda_runtime") if 30_000 < e["ts"] < 90_000)
    report = bench.report(text[: text.index(b"%d" % first_lost["args"]["correlation"] + b"\n")])
    assert report["devices"][0]["kernels"] == 60
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert report["devices"][0]["causes"]["unknown"] > 59_000 * US
    assert "middle of the run" in notes(report)


def test_a_cut_trace_with_nothing_to_show_what_was_lost_is_inconclusive(bench):
    text = kineto(training().drop("cpu_op", "user_annotation"))
    assert bench.report(text)["verdict"] == "gpu_starved"
    assert bench.report(text[:-1])["verdict"] == "gpu_starved"
    assert bench.report(text[:-200])["verdict"] == "inconclusive"


def test_copies_with_neither_kernels_nor_calls_are_inconclusive(bench, either):
    job = training().drop("kernel", "cuda_runtime")
    assert bench.report(either(job))["verdict"] == "inconclusive"


@pytest.mark.parametrize("step", [1, 2, 4])
def test_a_loader_s_stall_is_no_warm_up_in_a_trace_from_mid_run(bench, step):
    report = bench.report(kineto(back_to_back(stalls=[step])))
    assert (report["verdict"], findings(report)) == ("gpu_starved", ["data_loading"])
    assert report["devices"][0]["steady"]["steps"] == 5


def test_a_slow_first_step_is_left_out_with_a_word(bench):
    trace = kineto(back_to_back(stalls=[1], stall_range="compile_fx"))
    assert bench.report(trace)["verdict"] == "gpu_busy"
    assert "leaves out the first 120 ms, when it was idle 83% (chiefly compiling)" in text_of(
        bench, trace
    )


def test_a_lone_step_that_begins_with_loading_does_not_blame_its_launches(bench):
    job = back_to_back(steps=1, stalls=[0])
    for kernel in job.of("kernel"):
        kernel["dur"] = 700
    report = bench.report(kineto(job))
    assert (report["verdict"], report["findings"]) == ("inconclusive", [])
    assert "(chiefly loading data)" in text_of(bench, kineto(job))


@pytest.mark.parametrize(
    ("name", "verdict"), [("train_after_warmup", "gpu_starved"), ("[net|warmup]", "inconclusive")]
)
def test_not_every_mention_of_a_warm_up_is_one(bench, name, verdict):
    job = training()
    job.range(name, 0, (STEPS + 1) * STEP)
    assert bench.report(kineto(job))["verdict"] == verdict


def test_a_sync_with_another_gpu_is_not_this_one_s_read_back(bench, either):
    def use_other_gpu(job, start, duration):
        job.device = 1
        job.launch(start + 20, duration - 100)
        job.device = 0
        job.call("cudaDeviceSynchronize", start + 30, duration - 100)

    trace = either(training(use_other_gpu))
    report = bench.report(trace)
    assert [f["cause"] for f in report["findings"] if f["device"] == 0] == ["peer_wait"]
    assert "waiting for another GPU" in text_of(bench, trace)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (["data.py(3): load"], "data_loading"),
        (["http/client.py(463): read"], "host_wait"),
        (["subprocess.py(1178): communicate"], "host_wait"),
        (["torch/utils/data/dataloader.py(6): __next__", "socket.py(7): readinto"], "data_loading"),
        (["torch/distributed/distributed_c10d.py(4000): barrier"], "peer_wait"),
    ],
)
def test_the_library_around_a_read_says_what_it_waits_for(bench, frames, cause):
    def read(job, start, duration):
        built_in = "<built-in method read of _io.BufferedReader object at 0x7f>"
        for depth, name in enumerate(["train.py(1): main", *frames, built_in]):
            job.function(name, start + depth, duration - 2 * depth)

    assert findings(bench.report(kineto(training(read)))) == [cause]


def test_an_export_s_cpu_samples_name_the_program_s_function(bench):
    export = Export(training(pause=None))
    for step in range(STEPS):
        for index, function in enumerate(["refine", "refine", "refine", "check"]):
            sample = step * 4 + index
            time = (step * STEP + 1000 + index * 1000) * US
            export.rows["COMPOSITE_EVENTS"].append(
                (sample, time, HARDWARE_BITS | PID << 24 | PID, 1)
            )
            chain = [("exp", "/lib/libm.so.6"), (function, "/opt/solver"), ("main", "/opt/solver")]
            export.rows["SAMPLING_CALLCHAINS"] += [
                (sample, export.string(symbol), export.string(module), depth)
                for depth, (symbol, module) in enumerate(chain)
            ]
    (finding,) = bench.report(export)["findings"]
    assert (finding["cause"], finding["site"]["function"]) == ("host_compute", "refine")
    assert finding["inferred"] is False


@pytest.mark.parametrize(
    ("gpus", "devices"),
    [([0, 1], [(0, "A100", 24), (1, "T4", 24)]), ([1, 1], [(0, "T4", 48)])],
)
def test_an_export_s_ordinals_are_each_process_s_own(bench, gpus, devices):
    job = training()
    job.events += training(job=Timeline(pid=PID + 1), origin=5000).events
    export = Export(job, gpu="A100")
    export.add_gpu(1, "T4")
    export.rows["TARGET_INFO_CUDA_DEVICE"] = [(gpu, 0, PID + i) for i, gpu in enumerate(gpus)]
    found = bench.report(export)["devices"]
    assert [(device["index"], device["name"], device["kernels"]) for device in found] == devices
