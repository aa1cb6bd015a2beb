"""The CUPTI stand-in: its records, its awkward habits, and the misuse that it aborts on."""

import signal

import pytest

CUDA_LAUNCH_KERNEL = "211"
CU_CTX_SYNCHRONIZE = "17"


@pytest.fixture
def scenario(on_sim, programs):
    return lambda name, **options: on_sim(programs / "cupti_calls", name, **options)


def rows(run, kind):
    return [line.split()[1:] for line in run.lines if line.startswith(kind + " ")]


def kernel_times(run):
    return [(int(start), int(end)) for _, start, end in rows(run, "kernel")]


def test_kernel_records_match_the_log_but_not_its_order(scenario):
    run = scenario("records")
    truth = [(operation.start, operation.end) for operation in run.log]
    assert len(truth) == 40
    assert sorted(kernel_times(run)) == truth
    assert kernel_times(run) != truth


def test_each_kernel_has_one_launch_record(scenario):
    run = scenario("records")
    expected = [[id_, CUDA_LAUNCH_KERNEL, "tid"] for id_, _, _ in rows(run, "kernel")]
    assert sorted(rows(run, "runtime")) == sorted(expected)
    assert [cbid for _, cbid, _ in rows(run, "driver")] == [CU_CTX_SYNCHRONIZE]
    assert rows(run, "device") == [["Simulated", "A100"]]


def test_times_are_zeroed_on_request(scenario):
    assert kernel_times(scenario("records", GPUSIM_ZERO_TIMES=4)).count((0, 0)) == 10


def test_unfinished_buffer_needs_a_forced_flush(scenario):
    run = scenario("unfinished")
    assert sorted(kernel_times(run)) == [(0, 0), (run.log[0].start, run.log[0].end)]


def test_flushes_make_progress_on_a_busy_device(scenario):
    run = scenario("always_busy")
    assert kernel_times(run) == [(run.log[0].start, run.log[0].end)]


def test_only_full_buffers_come_back_without_a_flush(scenario):
    assert len(kernel_times(scenario("full_buffer"))) == 4096 // 224


def test_one_subscriber_gets_the_callbacks_it_enabled(scenario):
    assert scenario("callbacks").lines == [
        "first enter cudaLaunchKernel cudaLaunchKernel_v7000 1",
        "first exit cudaLaunchKernel cudaLaunchKernel_v7000 1",
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("use_in_child", "forked child"),
        ("serialising_kind", "serialises kernels"),
        ("null_buffer", "answered with NULL"),
        ("flush_in_callback", "inside a buffer callback"),
        ("early_flush", "before any buffer"),
        ("second_clock", "second timestamp callback"),
        ("late_clock", "after enabling"),
        ("finalize", "cuptiFinalize"),
    ],
)
def test_misuse_aborts(scenario, name, message):
    assert message in scenario(name, status=-signal.SIGABRT).stderr


def test_carrying_on_after_a_refused_subscription_aborts(scenario, programs):
    tool = programs / "tool.so"
    run = scenario("use_after_refusal", status=-signal.SIGABRT, CUDA_INJECTION64_PATH=tool)
    assert "another subscriber" in run.stderr
