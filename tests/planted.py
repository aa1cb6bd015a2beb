"""The jobs with one planted fault each, and what a report on them must say."""

from collections import namedtuple
from pathlib import Path

from harness import JOBS, largest_cause, marked_line, union_length

Planted = namedtuple("Planted", "script arguments cause detail marker")

FAULTS = {
    "loading-0-workers": Planted(
        "slow_loading.py",
        ["--workers", "0"],
        "data_loading",
        "in_training_thread",
        "planted: decode",
    ),
    "loading-2-workers": Planted(
        "slow_loading.py", ["--workers", "2"], "data_loading", None, "planted: wait"
    ),
    "upload": Planted("big_upload.py", [], "transfer", None, "planted"),
    "print": Planted("heavy_logging.py", ["--to", "print"], "logging", None, "planted: print"),
    "logging": Planted(
        "heavy_logging.py", ["--to", "logging"], "logging", None, "planted: logging"
    ),
    "log-file": Planted("heavy_logging.py", ["--to", "file"], "logging", None, "planted: file"),
}


def check_fault(report, planted):
    assert report["verdict"] == "gpu_starved"
    assert largest_cause(report) == planted.cause
    first = report["findings"][0]
    assert (first["cause"], first["detail"]) == (planted.cause, planted.detail)
    assert Path(first["site"]["file"]).name == planted.script
    assert first["site"]["line"] == marked_line(JOBS / planted.script, planted.marker)


def check_healthy(report):
    assert report["verdict"] == "gpu_busy"
    print_line = marked_line(JOBS / "healthy.py", "innocent")
    for finding in report["findings"]:
        assert finding["cause"] != "logging"
        assert (finding["site"] or {}).get("line") != print_line


def check_against_simulator(report, log):
    """The simulator's own log is the truth about the device."""
    (device,) = report["devices"]
    busy = union_length((op.start, op.end) for op in log if op.kind not in ("h2d", "d2h"))
    assert abs(device["busy_ns"] - busy) <= 0.005 * busy
    assert device["kernels"] == sum(op.kind == "kernel" for op in log)
    assert device["h2d_bytes"] == sum(op.bytes for op in log if op.kind == "h2d")
    assert device["d2h_bytes"] == sum(op.bytes for op in log if op.kind == "d2h")
