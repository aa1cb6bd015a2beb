"""Several cards: which ones CUDA sees, and what CUPTI and NVML say about them."""

import json
import subprocess

import pytest

A, B, C = "73696d75", "73696d76", "73696d77"
MIG_0, MIG_1 = "6d696700", "6d696701"
NO_DEVICE, INVALID_DEVICE = "100", "101"


@pytest.fixture
def scenario(on_sim, programs):
    def run(name, **variables):
        result = on_sim(programs / "machine_calls", name, **{"GPUSIM_DEVICES": 3, **variables})
        assert result.stderr == ""
        return result

    return run


@pytest.fixture
def cards(scenario):
    return lambda **variables: list(map(json.loads, scenario("monitored", **variables).lines))


@pytest.mark.parametrize(
    ("listed", "answer"),
    [
        ("2,0", f"0 {C} {A}"),
        ("1,7,0", f"0 {B}"),
        ("0,-1,1", f"0 {A}"),
        ("1gpu, 2", f"0 {B} {C}"),
        (f"GPU-{C},GPU-{A}-6c61", f"0 {C} {A}"),
        (f"GPU-{C},0", f"0 {C}"),
        ("GPU-7369", NO_DEVICE),
        ("", NO_DEVICE),
        ("all", NO_DEVICE),
        ("1,1", INVALID_DEVICE),
    ],
)
def test_visible_devices(scenario, listed, answer):
    assert scenario("visible", CUDA_VISIBLE_DEVICES=listed).lines == [answer]


@pytest.mark.parametrize(
    ("variables", "answer"),
    [
        ({}, f"0 {A} {B} {C}"),
        ({"GPUSIM_DEVICES": 0}, NO_DEVICE),
        ({"GPUSIM_FASTEST": 2}, f"0 {C} {A} {B}"),
        ({"GPUSIM_FASTEST": 2, "CUDA_VISIBLE_DEVICES": "1"}, f"0 {A}"),
        ({"GPUSIM_FASTEST": 2, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, f"0 {A} {B} {C}"),
        ({"GPUSIM_MIG": 2}, f"0 {MIG_0}"),
        ({"GPUSIM_MIG": 2, "CUDA_VISIBLE_DEVICES": "1"}, f"0 {B}"),
        ({"GPUSIM_MIG": 2, "CUDA_VISIBLE_DEVICES": f"MIG-{MIG_1}"}, f"0 {MIG_1}"),
        (
            {
                "GPUSIM_MIG": 2,
                "CUDA_VISIBLE_DEVICES": f"MIG-GPU-{A}-6c61-7465-642d-6770752d0000/8/0",
            },
            f"0 {MIG_1}",
        ),
    ],
)
def test_order_and_instances(scenario, variables, answer):
    assert scenario("visible", **variables).lines == [answer]


@pytest.mark.parametrize(
    ("version", "answer"), [(12040, "35 12040 550.00"), (13000, "0 13000 580.00")]
)
def test_runtime_needs_a_driver_of_its_major_version(scenario, version, answer):
    assert scenario("versions", GPUSIM_DRIVER_VERSION=version).lines == [answer]


def test_each_device_has_its_own_queues_and_is_logged_by_card(scenario):
    run = scenario("own_queues", CUDA_VISIBLE_DEVICES="2,0")
    assert [operation.device for operation in run.log] == [2, 0]


def test_cupti_ids_are_ordinals(scenario):
    assert scenario("traced", CUDA_VISIBLE_DEVICES="2,0").lines == [
        f"device 1 visible=1 sms=108 warps=64 {A}",
        f"device 0 visible=1 sms=108 warps=64 {C}",
        "peer 0 to 1",
        "kernel 1 7x256 registers=96 shared=4096+512",
    ]


def test_cupti_ids_can_count_hidden_devices(scenario):
    run = scenario(
        "traced", CUDA_VISIBLE_DEVICES="0,1", GPUSIM_FASTEST=2, GPUSIM_CUPTI_COUNTS_HIDDEN=1
    )
    assert run.lines == [
        f"device 0 visible=1 sms=108 warps=64 {A}",
        f"device 1 visible=0 sms=108 warps=64 {B}",
        f"device 2 visible=1 sms=132 warps=64 {C}",
        "peer 2 to 0",
        "kernel 0 7x256 registers=96 shared=4096+512",
    ]


def test_nvml_ignores_visibility_and_tells_cards_apart(cards):
    idle, busy, shared = cards(CUDA_VISIBLE_DEVICES=1, GPUSIM_STRANGER=2, GPUSIM_GPM="supported")
    assert (idle["busy"], idle["processes"], idle["reasons"], idle["gpm"]) == (0, [], 1, [0, 0])
    assert (busy["busy"], busy["processes"], busy["reasons"]) == (100, [["self", 516, 100]], 0)
    assert busy["gpm"] == [50, 6]
    assert (shared["busy"], shared["processes"]) == (50, [["other", 8192, 50]])
    assert idle["watts"] < shared["watts"] < busy["watts"]


@pytest.mark.parametrize(("pids", "listed"), [("foreign", [["other", 516, 100]]), ("hidden", [])])
def test_nvml_as_in_a_container(cards, pids, listed):
    card = cards(GPUSIM_PIDS=pids, GPUSIM_GPM="no_permission")[0]
    assert (card["processes"], card["gpm"]) == (listed, "Insufficient Permissions")


def test_nvml_throttling(cards):
    card = cards(GPUSIM_THROTTLE="0x4", GPUSIM_POWER_LIMIT_W=250)[0]
    assert (card["reasons"], card["watts"], card["mhz"]) == (4, 250, 600)
    assert card["gpm"] == "Not Supported"


def test_nvml_can_fail_to_start(on_sim, programs):
    run = on_sim(programs / "machine_calls", "versions", status=1, GPUSIM_NVML="fails")
    assert "nvmlInit" in run.stderr


@pytest.mark.parametrize("health", ["init_hangs", "sensors_hang"])
def test_nvml_can_hang(scenario, health):
    with pytest.raises(subprocess.TimeoutExpired):
        scenario("monitored", timeout=1.5, GPUSIM_NVML=health)


def test_nvml_under_mig(cards):
    split, whole, _ = cards(GPUSIM_MIG=2, CUDA_VISIBLE_DEVICES=f"MIG-{MIG_1}")
    assert split["instances"] == [[f"MIG-{MIG_0}", 0], [f"MIG-{MIG_1}", 516]]
    assert "busy" not in split
    assert (whole["instances"], whole["busy"]) == ([], 0)
