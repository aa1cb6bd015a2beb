"""PyTorch's own frames and kernels call for the right fix to a launch-bound job."""

import pytest
from harness import PROGRAMS, record

pytestmark = [pytest.mark.frameworks, pytest.mark.alone]


def launch_finding(folder, *habits, kernel_us=3):
    command = ("python", PROGRAMS / "small_layers.py", *habits)
    report = record(*command, cwd=folder, sim=True, GPUSIM_KERNEL_US=kernel_us).report()
    (finding,) = (each for each in report["findings"] if each["cause"] in ("launch", "sync"))
    return finding


@pytest.mark.parametrize(
    "habit, kernel_us, diagnosis, setting",
    [
        ("loops", 3, "unfused_optimizer", "fused"),
        ("zeroes", 3, "zeroed_gradients", "set_to_none"),
        ("blocks", 30, "blocking_launches", "CUDA_LAUNCH_BLOCKING"),
        ("detects_anomalies", 3, "anomaly_mode", "torch.autograd.set_detect_anomaly"),
    ],
)
def test_habit_is_named_with_its_setting(tmp_path, habit, kernel_us, diagnosis, setting):
    finding = launch_finding(tmp_path, habit, kernel_us=kernel_us)
    assert finding["id"] == diagnosis
    assert [each["name"] for each in finding["settings"]] == [setting]


@pytest.mark.parametrize("habits, allows_graph", [((), True), (("pads",), False)])
def test_graph_needs_fixed_shapes(tmp_path, habits, allows_graph):
    finding = launch_finding(tmp_path, *habits)
    advice = finding["fix"] + (finding["other_fix"] or {"fix": ""})["fix"]
    assert ("CUDA graph" in advice) == allows_graph
    assert "fused=True" not in advice
