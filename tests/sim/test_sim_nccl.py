"""The NCCL stand-in, from C and under PyTorch."""

from pathlib import Path

import pytest
from harness import ROOT, run

HERE = Path(__file__).resolve().parent
ALL_REDUCE = "_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE"


@pytest.fixture
def scenario(on_sim, programs):
    return lambda name, **options: on_sim(
        programs / "nccl_calls", name, GPUSIM_DEVICES=3, **options
    )


@pytest.mark.parametrize("name", ["absent_host", "full_queue", "data", "split"])
def test_self_checking_scenario(scenario, name):
    assert scenario(name).stderr == ""


def test_kernels_start_in_stream_order_and_end_after_the_last_rank(scenario):
    log = scenario("late_ranks", GPUSIM_NCCL_GBPS=2, GPUSIM_NCCL_LATENCY_US=50).log
    ranks = [[work for work in log if work.device == device] for device in range(3)]
    for works in ranks:
        assert [work.name for work in works] == ["spin_kernel", ALL_REDUCE] * 2 + ["spin_kernel"]
        assert all(before.end < after.start for before, after in zip(works, works[1:]))
    for place, late in ((1, 2), (3, 1)):
        kernels = [works[place] for works in ranks]
        last_start = max(kernel.start for kernel in kernels)
        assert kernels[late].start == last_start
        # A ring of three passes on 4/3 of the 600,000 bytes.
        assert {kernel.end for kernel in kernels} == {last_start + 50_000 + 400_000}


def test_only_dependent_work_waits(scenario):
    log = [work for work in scenario("dependents").log if work.device == 0]
    independent, collective, upload, _ = log
    assert (collective.name, upload.kind) == (ALL_REDUCE, "h2d")
    assert independent.end < collective.end < upload.start


def test_cupti_withholds_a_waiting_kernel_unless_forced(scenario):
    result = scenario("traced")
    _, second = (work for work in result.log if work.device == 0)
    assert list(map(int, result.lines)) == [0, second.end - second.start]


@pytest.mark.parametrize(
    ("name", "timeout_s", "message"),
    [
        ("dead_rank", 3600, "rank 0 waited for rank 1, which has gone"),
        ("stuck_rank", 3, "rank 0 gave up waiting for rank 1"),
        ("missing_rank", 0.1, "rank 0 gave up waiting for rank 1"),
        ("different_calls", 3600, "ranks 0 and 1 made different calls"),
        ("shared_gpu", 3600, "Duplicate GPU detected: ranks 0 and 3"),
    ],
)
def test_nobody_waits_for_ever(scenario, name, timeout_s, message):
    assert message in scenario(name, GPUSIM_NCCL_TIMEOUT_S=timeout_s).stderr


@pytest.mark.frameworks
def test_declarations_match_nvidias_header(tmp_path):
    cache, cuda = (
        run(ROOT / "scripts" / name, cwd=ROOT).stdout.strip()
        for name in ("cache-dir", "cuda-headers")
    )
    (nccl,) = Path(cache).glob("frameworks/lib/python3*/site-packages/nvidia/nccl/include/nccl.h")
    # The same prototypes must compile after NVIDIA's, and the constants have the same values.
    constants = "ncclRemoteError, ncclAvg, ncclFloat16, ncclBfloat16, ncclNumTypes"
    source = tmp_path / "constants.c"
    source.write_text(
        f'#include "{HERE}/nccl/api.h"\n'
        f"int values[] = {{{constants}, NCCL_SPLIT_NOCOLOR, sizeof(ncclUniqueId)}};\n"
    )
    ours, theirs = (
        run("cc", "-S", "-o", "-", "-isystem", cuda, *flags, source, cwd=tmp_path).stdout
        for flags in ([], ["-include", nccl])
    )
    assert ours == theirs


@pytest.mark.frameworks
def test_pytorch_collectives_ddp_fsdp_and_data_parallel(on_sim):
    launcher = ["torchrun", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    launcher += ["--local-addr=127.0.0.1", "--nproc-per-node=2"]
    result = on_sim(*launcher, HERE / "programs/torch_ranks.py", timeout=600, GPUSIM_DEVICES=2)
    assert all(f"rank {rank} is done" in "".join(result.lines) for rank in range(2))
    assert "gpusim:" not in result.stderr
    names = " ".join({work.name for work in result.log})
    for name in ("AllGather", "AllReduce_Sum_bf16", "Broadcast", "ReduceScatter", "SendRecv"):
        assert f"ncclDevKernel_{name}" in names
    assert "peer" in names.split()
    # Under DataParallel one process multiplies on both cards.
    products = {(work.pid, work.device) for work in result.log if "gemm" in work.name}
    assert sorted(device for _, device in products) == [0, 1, 1]
