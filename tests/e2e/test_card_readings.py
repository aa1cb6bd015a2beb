"""What NVML says of a card: its figures, who else uses it, and whether it is throttled."""

import pytest
from cards import (
    METERED,
    details,
    evidence,
    flowing,
    job,
    record_job,
    record_shell,
    together,
    under_gpuwhy,
)
from harness import ROOT, Recording
from live import running

MEBIBYTE = 1 << 20
OTHER = [("shared_gpu", "other_process")]
UNEXPLAINED = [("shared_gpu", "unexplained_work")]
# Busy for a fifth of each step, and for 3 s in all.
MOSTLY_IDLE = ("steps=120", "kernels=5000", "sleep=20000")


def card_of(report):
    (device,) = report["devices"]
    return device["card"]


def test_the_figures_of_a_busy_card(tmp_path):
    recording = record_job(tmp_path, *METERED, "megabytes=1000", GPUSIM_GPM="supported")
    report = recording.report()
    card, steady = card_of(report), report["devices"][0]["steady"]
    busy = steady["busy_ns"] / steady["window_ns"]
    assert card["utilization"] == pytest.approx(busy, abs=0.15)
    assert card["sm_activity"] == pytest.approx(busy, abs=0.15)
    assert card["memory_activity"] == pytest.approx(0.3 * card["sm_activity"], abs=0.01)
    assert card["tensor_activity"] == 0
    assert (card["peak_memory_bytes"], card["memory_bytes"]) == (1416 * MEBIBYTE, 40960 * MEBIBYTE)
    assert 60 < card["power_watts"] <= 300 and card["power_limit_watts"] == 400
    assert card["throttled"] == dict.fromkeys(
        ("thermal", "power_brake", "power_limit", "clock_setting", "board_limit"), 0
    )
    assert details(report) == []
    text = flowing(recording.text())
    assert "Measured activity: SMs" in text
    assert "Peak memory 1416 MiB of 40960 MiB" in text and "No throttling" in text


def test_start_up_is_left_out_of_the_utilisation(tmp_path):
    report = record_job(tmp_path, *METERED, "child=sleep 2").report()
    steady = report["devices"][0]["steady"]
    busy = steady["busy_ns"] / steady["window_ns"]
    assert card_of(report)["utilization"] == pytest.approx(busy, abs=0.15)
    assert card_of(report)["from_ns"] > 2e9


def test_one_long_kernel_is_metered_before_its_record_comes(tmp_path):
    report = record_job(tmp_path, "steps=1", "kernels=0,2500000", GPUSIM_DEVICES=2).report()
    assert card_of(report)["utilization"] == 1


@pytest.mark.parametrize(
    ("gpm", "reason"), [("unsupported", "takes Hopper"), ("no_permission", "denied permission")]
)
def test_activity_that_gpm_does_not_give_is_not_measured(tmp_path, gpm, reason):
    recording = record_job(tmp_path, *METERED, GPUSIM_GPM=gpm)
    card = card_of(recording.report())
    assert [card[f"{part}_activity"] for part in ("sm", "tensor", "memory")] == [None] * 3
    assert "activity: not measured" in recording.text() and reason in flowing(recording.text())


def test_a_mig_instance_has_no_utilisation_but_the_rest(tmp_path):
    card = card_of(record_job(tmp_path, *METERED, GPUSIM_MIG=2, GPUSIM_GPM="supported").report())
    assert card["utilization"] is None
    assert card["sm_activity"] > 0 and card["power_watts"] > 0 and card["peak_memory_bytes"] > 0


@pytest.mark.parametrize(
    ("settings", "detail"),
    [
        ({"GPUSIM_THROTTLE": "0x20"}, "thermal"),
        ({"GPUSIM_THROTTLE": "0x48"}, "thermal"),
        ({"GPUSIM_THROTTLE": "0x88"}, "power_brake"),
        ({"GPUSIM_THROTTLE": "0x4", "GPUSIM_POWER_LIMIT_W": 200}, "power_limit"),
        ({"GPUSIM_THROTTLE": "0x2"}, "clock_setting"),
        ({"GPUSIM_THROTTLE": "0x200"}, "board_limit"),
        ({"GPUSIM_THROTTLE": "0x400"}, "board_limit"),
    ],
)
def test_throttling(tmp_path, settings, detail):
    report = record_job(tmp_path, *METERED, **settings).report()
    assert details(report) == [("throttled", detail)]
    assert card_of(report)["throttled"][detail] == 1
    assert "600 MHz, of at most 1000" in evidence(report)


def test_the_ordinary_power_cap_is_no_finding(tmp_path):
    recording = record_job(tmp_path, *METERED, GPUSIM_THROTTLE="0x4")
    assert card_of(recording.report())["throttled"]["power_limit"] == 1
    assert details(recording.report()) == []
    assert "reached its power limit" in flowing(recording.text())


def test_throttling_of_a_resting_card_is_no_finding(tmp_path):
    report = record_job(tmp_path, "steps=50", "sleep=50000", GPUSIM_THROTTLE="0x20").report()
    assert card_of(report)["throttled"]["thermal"] == 1
    assert details(report) == []


def test_a_stranger_is_named_and_qualifies_the_idle_figure(tmp_path):
    recording = record_job(tmp_path, *MOSTLY_IDLE, GPUSIM_STRANGER=0)
    report = recording.report()
    assert details(report) == OTHER
    assert "Process 4999999" in evidence(report) and "8192 MiB" in evidence(report)
    assert 0.25 < card_of(report)["other_load"] <= 0.51
    assert "idle is this job's share, not the card's" in flowing(recording.text())
    assert "for this job alone" in recording.text().partition("\nEach ")[0]


def test_a_stranger_beside_a_job_that_is_never_idle(tmp_path):
    assert details(record_job(tmp_path, *METERED, GPUSIM_STRANGER=0).report()) == OTHER


@pytest.mark.parametrize(("pids", "expected"), [("foreign", OTHER), ("hidden", UNEXPLAINED)])
def test_a_stranger_seen_from_a_container(tmp_path, pids, expected):
    stranger = {"GPUSIM_STRANGER": 0, "GPUSIM_STRANGER_PERCENT": 90}
    report = record_job(tmp_path, *MOSTLY_IDLE, GPUSIM_PIDS=pids, **stranger).report()
    assert details(report) == expected
    assert "Process " not in evidence(report)


def test_another_real_job_is_a_stranger(tmp_path):
    command = together(job("steps=160", "kernels=25000"), under_gpuwhy(job(*MOSTLY_IDLE)))
    assert details(record_shell(tmp_path, command).report()) == OTHER


@pytest.mark.parametrize("pids", ["own", "foreign", "hidden"])
class TestNoStranger:
    def test_a_context_that_only_holds_memory(self, tmp_path, pids):
        holder = {"GPUSIM_STRANGER": 0, "GPUSIM_STRANGER_PERCENT": 0}
        report = record_job(tmp_path, *MOSTLY_IDLE, GPUSIM_PIDS=pids, **holder).report()
        assert card_of(report)["peak_memory_bytes"] > 8192 * MEBIBYTE
        assert details(report) == []

    def test_the_jobs_own_second_process(self, tmp_path, pids):
        command = under_gpuwhy(together(job(*MOSTLY_IDLE), job(*METERED)))
        assert details(record_shell(tmp_path, command, GPUSIM_PIDS=pids).report()) == []

    def test_a_rank_with_a_collector_of_its_own(self, tmp_path, pids):
        ranks = (job(*MOSTLY_IDLE, RANK=0, WORLD_SIZE=2), job(*METERED, RANK=1, WORLD_SIZE=2))
        command = together(*map(under_gpuwhy, ranks))
        report = record_shell(tmp_path, command, GPUSIM_PIDS=pids, SLURM_JOB_ID=7).report()
        assert details(report) == [("placement", "ranks_share_gpu")]


def test_work_on_another_card_is_no_concern(tmp_path):
    machine = {"GPUSIM_DEVICES": 2, "GPUSIM_STRANGER": 0, "CUDA_VISIBLE_DEVICES": 1}
    assert details(record_job(tmp_path, *MOSTLY_IDLE, **machine).report()) == []


@pytest.mark.parametrize("nvml", ["fails", "init_hangs", "sensors_hang"])
def test_the_report_does_not_depend_on_nvml(tmp_path, nvml):
    recording = record_job(tmp_path, "steps=40", "kernels=25000", how="run", GPUSIM_NVML=nvml)
    assert "GPU idle" in recording.job.stderr
    report = recording.report()
    assert report["capture"]["complete"] and details(report) == []
    assert report["devices"][0]["nvidia_smi_index"] is None
    assert card_of(report)["utilization"] is None and card_of(report)["power_watts"] is None
    assert ("NVML did not start" in flowing(recording.text())) == (nvml == "fails")


def test_past_the_cap_the_figures_name_their_stretch(long_job, tmp_path):
    dense = {"launches": 200, "kernel_us": 20, "sleep_us": 0, "GPUWHY_MAX_DISK": "4M"}
    with running(long_job, tmp_path, GPUSIM_LAUNCH_US=0, GPUSIM_CUPTI_US=0, **dense) as live:
        live.report_when(lambda report: report["capture"]["detail_from_ns"])
        report = live.finish("q")
    card = card_of(report)
    assert report["devices"][0]["nvidia_smi_index"] == 0 and card["utilization"] > 0
    assert 0.9 * report["capture"]["detail_from_ns"] < card["from_ns"] < card["to_ns"]
    assert "NVML's figures cover only" in flowing(live.text())


def test_an_older_recording_has_no_figures():
    recording = Recording(ROOT / "tests/recordings/h200-healthy.gpuwhy", None)
    (device,) = recording.report()["devices"]
    assert device["nvidia_smi_index"] is None and device["card"]["utilization"] is None
    assert "(cuda:0)" in recording.text() and "not measured" in recording.text()
