"""What the report on each of some published traces must say. The traces are not kept here."""

# These lack the launches of much of their work, or the kernels inside their graphs.
UNEXPLAINED = {"qwen-h100-with-stack", "graphs-triton-a100-rank0of16", "sglang-mi300x-graph"}


def causes(report):
    return [finding["cause"] for finding in report["findings"]]


def starved_by(cause):
    return lambda report: report["verdict"] == "gpu_starved" and causes(report)[:1] == [cause]


def is_blameless(report):
    return report["verdict"] != "gpu_starved" and not report["findings"]


def is_busy(report):
    return report["verdict"] == "gpu_busy" and not report["findings"]


def is_chiefly_unknown(report):
    found = report["devices"][0]["causes"]
    return max(found, key=found.get) == "unknown"


def first_finding(report):
    return report["findings"][0] if report["findings"] else {}


READINGS = {
    "resnet50-v100-workers0": {
        "starved by loading": starved_by("data_loading"),
        "at the loop's line": lambda r: (first_finding(r).get("site") or {}).get("line") == 42,
    },
    "resnet50-v100-workers4": {
        "starved by launches": starved_by("launch"),
        "no loading finding": lambda report: "data_loading" not in causes(report),
    },
    "resnet-2080ti-loader": {"starved by loading": starved_by("data_loading")},
    "nsys-lm-a100-eager": {"busy, with no finding": is_busy},
    "nsys-lm-a100-cuda-graphs": {"busy, with no finding": is_busy},
    "sam-a100-before": {
        "read-backs, launches and host code": lambda report: (
            {"sync", "launch", "host_compute"} <= set(causes(report))
        )
    },
    "nsys-cupy-t4-osrt-nvtx": {
        "in its IO ranges": lambda r: (
            first_finding(r).get("within") == {"kind": "range", "name": "IO"}
        )
    },
    "nsys-lm-3070ti-nvtx": {
        "start-up is no fault": lambda r: (
            r["verdict"] == "gpu_busy" and set(causes(r)) <= {"launch"}
        )
    },
    "alexnet-a100-sync-records": {"start-up is no fault": is_blameless},
    "graphs-triton-a100-rank0of16": {"chiefly unknown": is_chiefly_unknown},
    "sglang-mi300x-graph": {"chiefly unknown": is_chiefly_unknown},
}
