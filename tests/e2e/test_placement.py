"""Which card each device is, and the findings on where a job runs."""

import pytest
from cards import (
    SOURCE,
    details,
    evidence,
    findings,
    flowing,
    job,
    record_job,
    record_shell,
    together,
    under_gpuwhy,
)
from harness import PROGRAMS, marked_line, read_sim_log, record

FOUR = {"GPUSIM_DEVICES": 4}
MIXED = {**FOUR, "GPUSIM_FASTEST": 2}
BY_BUS = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
IDLE = [("placement", "visible_but_unused")]
LATE = [("placement", "changed_after_start")]
CROWDED = [("placement", "ranks_share_gpu")]


def mapping(report):
    return [(device["index"], device["nvidia_smi_index"]) for device in report["devices"]]


@pytest.mark.parametrize("counts_hidden", [0, 1], ids=["ids-are-ordinals", "ids-count-hidden"])
@pytest.mark.parametrize(
    ("machine", "visible", "cards"),
    [
        (FOUR, None, [0, 1, 2, 3]),
        (FOUR, "2", [2]),
        (FOUR, "3,0,2", [3, 0, 2]),
        (FOUR, "GPU-73696d78,GPU-73696d76", [3, 1]),
        (FOUR, "2,1,-1,0", [2, 1]),
        (MIXED, None, [2, 0, 1, 3]),
        (MIXED, "1,0", [0, 2]),
        ({**MIXED, **BY_BUS}, "1,2", [1, 2]),
    ],
)
def test_each_ordinal_is_mapped_to_its_card(tmp_path, machine, visible, cards, counts_hidden):
    variables = {**machine, "GPUSIM_CUPTI_COUNTS_HIDDEN": counts_hidden}
    variables.update({} if visible is None else {"CUDA_VISIBLE_DEVICES": visible})
    lengths = ",".join(str(300 * (ordinal + 1)) for ordinal in range(len(cards)))
    log = tmp_path / "truth"
    report = record_job(tmp_path, f"kernels={lengths}", GPUSIM_LOG=log, **variables).report()
    assert mapping(report) == list(enumerate(cards))
    for device in report["devices"]:
        work = (op for op in read_sim_log(log) if op.device == device["nvidia_smi_index"])
        assert device["busy_ns"] == pytest.approx(sum(op.end - op.start for op in work), rel=0.01)
        is_fastest = device["nvidia_smi_index"] == machine.get("GPUSIM_FASTEST")
        assert ("H100" in device["name"]) == is_fastest
    assert details(report) == []


@pytest.mark.parametrize("how", ["preload", "run"])
@pytest.mark.parametrize("no_cupti", [0, 1])
def test_the_heading_names_the_row_of_nvidia_smi(tmp_path, how, no_cupti):
    variables = {"CUDA_VISIBLE_DEVICES": 2, "GPUSIM_NO_CUPTI": no_cupti, **FOUR}
    recording = record_job(tmp_path, how=how, **variables)
    assert "(cuda:0 = nvidia-smi GPU 2)" in flowing(recording.text())


@pytest.mark.parametrize(
    "visible", ["MIG-6d696701", "MIG-GPU-73696d75-6c61-7465-642d-6770752d0000/8/0"]
)
def test_a_mig_instance_is_named_with_its_card(tmp_path, visible):
    recording = record_job(tmp_path, CUDA_VISIBLE_DEVICES=visible, GPUSIM_MIG=3, **FOUR)
    (device,) = recording.report()["devices"]
    assert (device["index"], device["nvidia_smi_index"], device["mig_index"]) == (0, 0, 1)
    assert device["uuid"].startswith("MIG-6d696701")
    assert "cuda:0 = nvidia-smi GPU 0 MIG 1" in flowing(recording.text())


@pytest.mark.parametrize(("entry", "words"), [("7", "names no GPU"), ("gpu1", "is malformed")])
def test_an_entry_that_ends_the_list(tmp_path, entry, words):
    report = record_job(tmp_path, CUDA_VISIBLE_DEVICES=f"3,{entry},1", **FOUR).report()
    assert mapping(report) == [(0, 3)]
    assert details(report) == [("placement", "invalid_entry")]
    assert f"the entry '{entry}' {words}" in evidence(report)


@pytest.mark.parametrize("at_start", [{}, {"CUDA_VISIBLE_DEVICES": "0"}])
def test_the_variable_is_changed_after_cuda_started(tmp_path, at_start):
    report = record_job(tmp_path, "late=2", **at_start, **FOUR).report()
    assert mapping(report) == [(0, 0)]
    assert details(report) == LATE
    assert "would have put it on nvidia-smi GPU 2" in evidence(report)
    assert findings(report)[0]["site"]["line"] == marked_line(SOURCE, "too late")


@pytest.mark.parametrize(("at_start", "late"), [("1", "1"), ("1", "GPU-73696d76"), (None, "0")])
def test_a_late_change_to_the_same_card_is_harmless(tmp_path, at_start, late):
    variables = {"CUDA_VISIBLE_DEVICES": at_start, **FOUR} if at_start else {}
    assert details(record_job(tmp_path, f"late={late}", **variables).report()) == []


def test_a_change_for_the_sake_of_a_child_is_harmless(tmp_path):
    options = ("late=1", f"child={job()}")
    report = record_job(tmp_path, *options, CUDA_VISIBLE_DEVICES=0, **FOUR).report()
    assert sorted(mapping(report)) == [(0, 0), (0, 1)]
    assert details(report) == []


def test_visible_gpus_that_did_no_work(tmp_path):
    report = record_job(tmp_path, "kernels=0,500", CUDA_VISIBLE_DEVICES="3,1,0", **FOUR).report()
    assert details(report) == IDLE
    assert "used 1 of the 3 GPUs" in evidence(report)
    assert "no work to: nvidia-smi GPU 3, nvidia-smi GPU 0." in evidence(report)


@pytest.mark.parametrize("limit", [{"GPUSIM_NO_CUPTI": 1}, {"GPUSIM_ZERO_TIMES": 3}])
def test_no_gpu_is_called_idle_if_work_may_have_gone_unseen(tmp_path, limit):
    assert details(record_job(tmp_path, **limit, **FOUR).report()) == []


def ranks(*kernels, options=(), size=None, **variables):
    size = size or len(kernels)
    return [
        job(f"kernels={own}", *options, RANK=rank, WORLD_SIZE=size, **variables)
        for rank, own in enumerate(kernels)
    ]


def record_ranks(folder, commands, collectors, **machine):
    """With one collector as under torchrun, or one for each rank as under srun."""
    if collectors == "one":
        return record_shell(folder, under_gpuwhy(together(*commands)), **machine)
    return record_shell(folder, together(*map(under_gpuwhy, commands)), SLURM_JOB_ID=7, **machine)


@pytest.mark.parametrize("collectors", ["one", "each"])
class TestRanks:
    def test_each_sees_all_and_uses_its_own(self, tmp_path, collectors):
        commands = ranks("500", "0,500", options=["touch=0"])
        report = record_ranks(tmp_path, commands, collectors, GPUSIM_DEVICES=2).report()
        assert mapping(report) == [(0, 0), (0, 0), (1, 1)]
        assert details(report) == []

    def test_all_on_the_first_card(self, tmp_path, collectors):
        report = record_ranks(tmp_path, ranks("500", "500"), collectors, GPUSIM_DEVICES=2).report()
        assert details(report) == CROWDED
        assert "Ranks 0, 1 take turns on nvidia-smi GPU 0" in evidence(report)
        assert "no work to: nvidia-smi GPU 1" in evidence(report)

    def test_fewer_ranks_than_cards(self, tmp_path, collectors):
        report = record_ranks(tmp_path, ranks("500", "0,500"), collectors, **FOUR).report()
        assert details(report) == IDLE
        assert "used 2 of the 4" in evidence(report)

    def test_the_cards_of_missing_ranks_are_not_idle(self, tmp_path, collectors):
        commands = ranks("500", "0,500", size=4)
        assert details(record_ranks(tmp_path, commands, collectors, **FOUR).report()) == []

    @pytest.mark.parametrize("name", ["GPU-73696d7{}", "MIG-6d69670{}"])
    def test_each_has_its_own_cuda_0(self, tmp_path, collectors, name):
        commands = [
            job(RANK=rank, WORLD_SIZE=2, CUDA_VISIBLE_DEVICES=name.format(5 + rank))
            for rank in range(2)
        ]
        machine = {**FOUR, "GPUSIM_MIG": 7 if name.startswith("MIG") else 0}
        report = record_ranks(tmp_path, commands, collectors, **machine).report()
        assert len({device["uuid"] for device in report["devices"]}) == 2
        assert details(report) == []


def test_a_fault_of_every_rank_is_one_finding(tmp_path):
    commands = [
        job("late=3", RANK=rank, WORLD_SIZE=3, CUDA_VISIBLE_DEVICES=rank) for rank in range(3)
    ]
    report = record_ranks(tmp_path, commands, "one", **FOUR).report()
    assert details(report) == LATE
    assert "holds for 3 ranks" in evidence(report)


def test_cards_with_different_tasks_are_not_uneven(tmp_path):
    report = record_job(tmp_path, "kernels=5000,500", "steps=40", GPUSIM_DEVICES=2).report()
    assert len(report["devices"]) == 2
    assert details(report) == []


@pytest.mark.frameworks
@pytest.mark.parametrize("is_uneven", [True, False])
def test_data_parallel(tmp_path, is_uneven):
    script = PROGRAMS / "data_parallel.py"
    loss_ms = 60 if is_uneven else 0
    report = record("python", script, loss_ms, cwd=tmp_path, sim=True, GPUSIM_DEVICES=2).report()
    assert mapping(report) == [(0, 0), (1, 1)]
    assert details(report) == [("placement", "uneven_load")] * is_uneven
    for finding in findings(report):
        assert (finding["device"], finding["site"]["line"]) == (0, marked_line(script, "split"))


@pytest.mark.frameworks
@pytest.mark.parametrize(
    ("how", "kernel_us", "expected"), [("copies", 5, "data_parallel"), ("halves", 500, "other_gpu")]
)
def test_one_process_on_two_gpus(tmp_path, how, kernel_us, expected):
    script = PROGRAMS / "two_gpus.py"
    gpus = {"GPUSIM_DEVICES": 2, "GPUSIM_KERNEL_US": kernel_us}
    report = record("python", script, how, cwd=tmp_path, sim=True, **gpus).report()
    (found,) = [finding for finding in report["findings"] if finding["id"] == expected]
    assert found["predicted_speedup"] > 1
    if how == "copies":
        assert found["site"]["line"] == marked_line(script, "forward")
    steady = report["devices"][0]["steady"]
    assert steady["causes"].get("unknown", 0) < steady["idle_ns"] / 5
