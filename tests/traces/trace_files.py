"""Writes a timeline as PyTorch's profiler or Nsight Systems would, and asks gpuwhy about it."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from decimal import Decimal

from harness import Recording, gpuwhy
from timeline import TRAINING_FIGURES, US

EPOCH = 1_700_000_000_000_000
GPU = "NVIDIA A100-SXM4-80GB"
# Its limits: Kineto's name for each, Nsight's, and the value.
LIMITS = [
    ("numSms", "smCount", 108),
    ("computeMajor", "computeMajor", 8),
    ("computeMinor", "computeMinor", 0),
    ("warpSize", "threadsPerWarp", 32),
    ("regsPerMultiprocessor", "maxRegistersPerSm", 65536),
    ("sharedMemPerMultiprocessor", "maxShmemPerSm", 167936),
    ("maxThreadsPerMultiprocessor", None, 2048),
    (None, "maxWarpsPerSm", 64),
    (None, "maxBlocksPerSm", 32),
]
KINETO_GPU = {"id": 0, "name": GPU, **{name: value for name, _, value in LIMITS if name}}
NSYS_LIMITS = {name: value for _, name, value in LIMITS if name}
DEVICES = {"deviceProperties": [KINETO_GPU]}


def kineto_events(job, origin=EPOCH):
    def convert(event):
        event = {key: value for key, value in event.items() if key != "owner"}
        return {**event, "ts": origin + event["ts"]}

    return [convert(event) for event in job.events if event["cat"] != "os"]


def dump(document):
    """JSON in which a Decimal is a number with all its digits."""
    text = json.dumps(document, indent=1, default=lambda number: f"@{Decimal(number)}@")
    return re.sub(r'"@([^@"]+)@"', r"\1", text).encode()


def kineto(job, origin=EPOCH, **members):
    return dump({**DEVICES, **members, "traceEvents": kineto_events(job, origin)})


WORK = "start, end, deviceId, streamId, correlationId, globalPid"
CALLS = "start, end, globalTid, nameId, callchainId, returnValue, correlationId"
TABLES = {
    "StringIds": "id INTEGER PRIMARY KEY, value",
    "TARGET_INFO_GPU": ", ".join(["id", "name", *NSYS_LIMITS]),
    "CUPTI_ACTIVITY_KIND_KERNEL": f"{WORK}, demangledName, gridX, gridY, gridZ, blockX, blockY, "
    "blockZ, registersPerThread, staticSharedMemory, dynamicSharedMemory",
    "CUPTI_ACTIVITY_KIND_MEMCPY": f"{WORK}, bytes, copyKind, srcKind, dstKind",
    "CUPTI_ACTIVITY_KIND_MEMSET": f"{WORK}, bytes",
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": WORK,
    "CUPTI_ACTIVITY_KIND_RUNTIME": CALLS,
    "OSRT_API": CALLS,
    "NVTX_EVENTS": "start, end, globalTid, text, textId",
    "CUDA_CALLCHAINS": "id, symbol, module, stackDepth",
    "DIAGNOSTIC_EVENT": "severity, text",
    "TARGET_INFO_CUDA_DEVICE": "gpuId, cudaId, pid",
    "COMPOSITE_EVENTS": "id, start, globalTid, cpuCycles",
    "SAMPLING_CALLCHAINS": "id, symbol, module, stackDepth",
}
# copyKind, srcKind and dstKind
COPY_KINDS = {"HtoD": (1, 0, 2), "DtoH": (2, 2, 0), "DtoD": (8, 2, 2)}
HARDWARE_BITS = 1 << 48


class Export:
    """Like Nsight Systems, it leaves out each table that would be empty."""

    def __init__(self, job, origin=0, names_by_id=False, gpu=GPU):
        self.rows = {table: [] for table in TABLES}
        self.strings = {}
        self.names_by_id = names_by_id
        if gpu:
            self.add_gpu(0, gpu)
        for event in job.events:
            start = int((origin + event["ts"]) * US)
            end = None if event["dur"] is None else start + int(event["dur"] * US)
            table, rest = self.work(event) if "owner" in event else self.host_event(event)
            self.rows[table].append((start, end, *rest))

    def add_gpu(self, number, name, **limits):
        self.rows["TARGET_INFO_GPU"].append((number, name, *{**NSYS_LIMITS, **limits}.values()))

    def string(self, text):
        if text not in self.strings:
            self.strings[text] = len(self.strings)
            self.rows["StringIds"].append((self.strings[text], text))
        return self.strings[text]

    def work(self, event):
        arguments, name = event["args"], event["name"]
        row = [arguments[key] for key in ("device", "stream", "correlation")]
        row.append(HARDWARE_BITS | event["owner"] << 24)
        if event["cat"] == "kernel":
            shared = arguments.get("shared memory", 0)
            row += [self.string(name), *arguments["grid"], *arguments["block"]]
            row += [arguments.get("registers per thread"), shared // 4, shared - shared // 4]
            return "CUPTI_ACTIVITY_KIND_KERNEL", row
        if event["cat"] == "gpu_graph":
            return "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", row
        if event["cat"] == "gpu_memset":
            return "CUPTI_ACTIVITY_KIND_MEMSET", (*row, arguments["bytes"])
        kinds = COPY_KINDS[name.split()[1]]
        return "CUPTI_ACTIVITY_KIND_MEMCPY", (*row, arguments["bytes"], *kinds)

    def host_event(self, event):
        arguments, name = event["args"], event["name"]
        thread = HARDWARE_BITS | event["pid"] << 24 | event["tid"]
        if event["cat"] == "os":
            return "OSRT_API", (thread, self.string(name), None, 0, None)
        if "correlation" in arguments:
            row = (thread, self.string(name), arguments.get("chain"), 0, arguments["correlation"])
            return "CUPTI_ACTIVITY_KIND_RUNTIME", row
        names = (None, self.string(name)) if self.names_by_id else (name, None)
        return "NVTX_EVENTS", (thread, *names)

    def write(self, path):
        self.string("")
        with closing(sqlite3.connect(path)) as database, database:
            for table, rows in self.rows.items():
                if rows:
                    database.execute(f"CREATE TABLE {table} ({TABLES[table]})")
                    marks = ", ".join("?" * len(rows[0]))
                    database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        return path


class Bench:
    """A folder in which to write traces. Their names say nothing of their format."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def write(self, content, name=None):
        self.count += 1
        path = self.folder / (name or f"trace{self.count}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Export):
            return content.write(path)
        path.write_bytes(content)
        return path

    def bytes_of(self, content):
        return self.write(content).read_bytes()

    def gzipped(self, content):
        return gzip.compress(self.bytes_of(content))

    def open(self, content):
        return Recording(self.write(content), None)

    def report(self, content):
        """Leaves out the file's name, so that the reports on two files can be equal."""
        report = self.open(content).report()
        del report["inputs"]
        for device in report["devices"]:
            del device["trace"]
        return report

    def device(self, content):
        (device,) = self.report(content)["devices"]
        return device

    def refusal(self, content, name=None):
        path = self.write(content, name)
        result = gpuwhy("report", path, status=1)
        assert result.stdout == ""
        assert result.stderr.startswith(f"gpuwhy: {path}: ")
        return result.stderr


def figures(device):
    return {name: device[name] for name in TRAINING_FIGURES}


def findings(report):
    return [finding["cause"] for finding in report["findings"]]


def notes(report):
    return " ".join(report["capture"]["notes"])
