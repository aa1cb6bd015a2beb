"""Recordings from released formats and from real GPUs, kept in tests/recordings/."""

import json

from harness import ROOT, Recording

STORED = ROOT / "tests/recordings"
FIGURES = ("window_ns", "busy_ns", "idle_ns", "kernels", "h2d_bytes", "d2h_bytes", "causes")


def test_format_1_opens_whole():
    """The JSON beside it is the report of the release that stored it."""
    recording = Recording(STORED / "format-1-simulated.gpuwhy", None)
    then = json.loads((STORED / "format-1-simulated.json").read_text())
    now = recording.report()
    assert (now["verdict"], now["capture"]) == (then["verdict"], then["capture"])
    for figure in FIGURES:
        assert now["devices"][0][figure] == then["devices"][0][figure]
    for key in ("cause", "detail", "site", "idle_ns"):
        assert [found[key] for found in now["findings"]] == [old[key] for old in then["findings"]]
    assert now["findings"][0]["predicted_speedup"] > 1
    kernels = [piece for piece in recording.slices() if piece["cat"] == "kernel"]
    assert len(kernels) == then["devices"][0]["kernels"]
