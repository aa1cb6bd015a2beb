"""The jobs with one planted fault each or none, and what a report on them must say."""

import os
from pathlib import Path
from typing import Mapping, NamedTuple, Optional, Sequence

from harness import JOBS, largest_cause, marked_line, union_length

CORES = len(os.sched_getaffinity(0))
# The exit status of a job whose fault this machine cannot have.
SKIPPED = 77
NOT_ABOUT_IDLE_TIME = ("stalled", "placement", "underfilled", "throttled", "shared_gpu")


class Planted(NamedTuple):
    script: str
    cause: str
    detail: Optional[str] = None
    marker: str = "planted"
    arguments: Sequence[str] = ()
    # Where the fix is a worker count: the one to use if the finding names none.
    workers: Optional[int] = None
    # With fewer cores than this, the fix has no gain to measure.
    cores: int = 1
    simulator: Mapping[str, str] = {}

    @property
    def line(self) -> int:
        return marked_line(JOBS / self.script, self.marker)


def loading(script, detail, **rest):
    return Planted(script, "data_loading", detail, **rest)


def heavy_logging(destination):
    marker = f"planted: {destination}"
    return Planted("heavy_logging.py", "logging", marker=marker, arguments=["--to", destination])


# The hardware checks have time for these only.
FAULTS = {
    "loading-0-workers": loading(
        "slow_loading.py",
        "in_training_thread",
        marker="planted: decode",
        arguments=["--workers", "0"],
        workers=CORES,
        cores=2,
    ),
    "loading-2-workers": loading(
        "slow_loading.py",
        "too_few_workers" if CORES > 2 else None,
        marker="planted: wait",
        arguments=["--workers", "2"],
        workers=CORES,
        cores=4,
    ),
    "upload": Planted("big_upload.py", "transfer"),
    "print": heavy_logging("print"),
    "logging": heavy_logging("logging"),
    "log-file": heavy_logging("file"),
}

TWO_WORKERS = {"workers": 2, "cores": 2}

ALL_FAULTS = {
    **FAULTS,
    "loading-resnet": loading("resnet_image_folder.py", "in_training_thread", **TWO_WORKERS),
    "loading-generator": loading("csv_generator.py", "in_training_thread", **TWO_WORKERS),
    "loading-transformers": loading(
        "transformers_tokenizing.py", "in_training_thread", **TWO_WORKERS
    ),
    "loading-1-worker": loading("one_worker.py", "too_few_workers", **TWO_WORKERS),
    "loading-process": loading("process_loader.py", "too_few_workers", **TWO_WORKERS),
    "loading-thread": loading("prefetch_thread.py", "too_few_workers", **TWO_WORKERS),
    "loading-server": loading("remote_storage.py", "slow_storage"),
    "loading-disk": loading("uncached_reads.py", "slow_storage"),
    "loading-mapped": loading("mapped_tokens.py", "slow_storage"),
    "loading-validation": loading("slow_validation.py", "too_few_workers", **TWO_WORKERS),
    "loading-restart": loading("short_epochs.py", "worker_restart"),
    "loading-affinity": loading("pinned_workers.py", "cpu_affinity", cores=2),
    "loading-quota": loading("cpu_quota.py", "cpu_quota"),
    "loading-openmp": loading("too_many_threads.py", "oversubscription"),
    "loading-all-cores": loading("large_photos.py", None),
    "upload-serial": Planted("serial_upload.py", "transfer"),
    "log-terminal": Planted("slow_terminal.py", "logging"),
    "log-fsync": Planted("synced_metrics.py", "logging"),
    "log-tqdm": Planted("progress_bar.py", "logging"),
    "log-rich": Planted("rich_table.py", "logging"),
    "log-tensorboard": Planted("tensorboard_histograms.py", "logging"),
    "log-thread": Planted("logger_thread.py", "logging"),
    "log-growing": Planted("growing_log.py", "logging"),
    "checkpoint": Planted("frequent_checkpoints.py", "checkpoint"),
    "checkpoint-lightning": Planted("lightning_checkpoints.py", "checkpoint"),
    "sync-samples": Planted("item_per_sample.py", "sync"),
    "sync-gradients": Planted("gradient_norms.py", "sync"),
    # All simulated kernels are equally long, and by default longer than a real GPU's tiny ones.
    "launch": Planted("tiny_kernels.py", "launch", simulator={"GPUSIM_KERNEL_US": "3"}),
    "allocation": Planted("empty_cache.py", "allocation"),
    "compile": Planted("recompiling.py", "compile"),
    "gc-explicit": Planted("collect_each_step.py", "gc"),
    "gc-automatic": Planted("garbage_pauses.py", "gc"),
    "host-compute": Planted("cpu_metric.py", "host_compute"),
    "host-wait": Planted("polling_sleep.py", "host_wait"),
}

# Each has a line marked "innocent", which looks slow and costs nothing.
HEALTHY = {
    "healthy": "healthy.py",
    "healthy-progress-bar": "healthy_progress_bar.py",
    "healthy-small-copies": "healthy_small_copies.py",
    "healthy-full-queue": "healthy_full_queue.py",
    "healthy-busy-workers": "healthy_busy_workers.py",
    "healthy-spinning": "healthy_spinning.py",
    "healthy-hidden-work": "healthy_hidden_work.py",
    "healthy-graph-replay": "healthy_graph_replay.py",
    "healthy-notebook": "healthy_notebook.py",
}


def idle_findings(report):
    return [found for found in report["findings"] if found["cause"] not in NOT_ABOUT_IDLE_TIME]


def check_fault(report, planted):
    assert report["verdict"] == "gpu_starved", f"the verdict is {report['verdict']}"
    first = report["findings"][0]
    site = first["site"] or {}
    found = (first["cause"], first["detail"], Path(site.get("file") or "").name, site.get("line"))
    expected = (planted.cause, planted.detail, planted.script, planted.line)
    assert found == expected, f"found {found}, and not {expected}"
    assert largest_cause(report) == planted.cause, f"the largest cause is {largest_cause(report)}"


def check_healthy(report):
    assert report["verdict"] == "gpu_busy", f"the verdict is {report['verdict']}"
    assert not idle_findings(report), f"found {idle_findings(report)}"


def check_against_simulator(report, log):
    """The simulator's own log is the truth about the device."""
    (device,) = report["devices"]
    busy = union_length((op.start, op.end) for op in log if op.kind not in ("h2d", "d2h"))
    assert abs(device["busy_ns"] - busy) <= 0.005 * busy
    assert device["kernels"] == sum(op.kind == "kernel" for op in log)
    assert device["h2d_bytes"] == sum(op.bytes for op in log if op.kind == "h2d")
    assert device["d2h_bytes"] == sum(op.bytes for op in log if op.kind == "d2h")
