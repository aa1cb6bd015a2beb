"""What a check works with: it starts programs, reads their recordings and notes figures."""

import json
import os
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

from schedule import tail, write_json

PROGRAMS = Path(__file__).resolve().parent / "programs"

# `facts` merges the lines of JSON at the end of the program's output.
Job = namedtuple("Job", "folder status facts")


def python(script, *arguments):
    return (sys.executable, "-B", PROGRAMS / script, *arguments)


def clean_environment():
    """LD_PRELOAD stays, since that is how the simulated GPU arrives."""
    steering = ("GPUWHY_OUTPUT", "GPUWHY_SESSION", "CUDA_INJECTION", "PYTHONUNBUFFERED", "RANK")
    steering += ("SLURM_", "PMIX_", "OMPI_")
    return {name: value for name, value in os.environ.items() if not name.startswith(steering)}


def read_facts(text):
    lines = (line for line in text.splitlines() if line.startswith('{"'))
    return {name: value for line in lines for name, value in json.loads(line).items()}


def kernels_named(events, name):
    kernels = (event for event in events if event.get("cat") == "kernel" and name in event["name"])
    return sorted(kernels, key=lambda kernel: kernel["ts"])


def only_device(report):
    count, notes = len(report["devices"]), report["capture"]["notes"]
    assert count == 1, f"the report has {count} devices; its notes: {notes}"
    return report["devices"][0]


def check_capture(report):
    capture = report["capture"]
    whole = capture["complete"] and not capture["lost_events"]
    assert capture["device_times"] == "measured" and whole, f"the capture is partial: {capture}"


class Trial:
    def __init__(self, binaries, machine, folder):
        self.binaries = binaries
        self.machine = machine
        self.folder = folder
        self.figures = {}

    def note(self, **figures):
        """Saved at once, so that they outlive a later failure or hang."""
        self.figures.update(figures)
        write_json(self.folder / "figures.json", self.figures)

    def run(self, label, command, preload=None, status=0, **variables):
        """Runs a command in a new folder, and checks its exit status unless that is None."""
        folder = self.folder / label
        folder.mkdir()
        environment = clean_environment()
        environment.update({name: str(value) for name, value in variables.items() if value})
        if preload:
            preloads = (str(self.binaries / preload), environment.get("LD_PRELOAD"))
            environment["LD_PRELOAD"] = ":".join(filter(None, preloads))
        with open(folder / "stdout.txt", "w") as out, open(folder / "stderr.txt", "w") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": errors}
            ended = subprocess.call(list(map(str, command)), cwd=folder, env=environment, **streams)
        assert status in (None, ended), f"{label}: the job ended with status {ended}"
        return Job(folder, ended, read_facts(tail(folder / "stdout.txt", 16384)))

    def record(self, label, command, how="run", **options):
        """Records by `gpuwhy run`, or with `how="preload"` by plain LD_PRELOAD."""
        path = self.folder / label / "recording"
        if how == "preload":
            return self.run(label, command, "libgpuwhy.so", GPUWHY_OUTPUT=path, **options)
        wrapped = (self.binaries / "gpuwhy", "run", "-o", path, "--", *command)
        return self.run(label, wrapped, **options)

    def record_bare(self, label, command, how="run", **options):
        """For a program with no framework, which brings no CUPTI of its own."""
        return self.record(label, command, how, GPUWHY_CUPTI=self.machine["cupti"], **options)

    def probe(self, label, command, **variables):
        return self.run(label, command, "gpu-probe.so", **variables)

    def probe_tracing(self, label, command):
        """With the variable exported, so that it does not depend on the constructor's setting."""
        cupti, probe = self.machine["cupti"], self.binaries / "gpu-probe.so"
        assert cupti, "no libcupti was found; set GPUWHY_CUPTI to its path"
        return self.probe(label, command, CUDA_INJECTION64_PATH=probe, PROBE_CUPTI=cupti)

    def read(self, job, *arguments):
        command = [self.binaries / "gpuwhy", *arguments, job.folder / "recording"]
        result = subprocess.run(command, env=clean_environment(), capture_output=True)
        assert result.returncode == 0, f"gpuwhy {arguments[0]} failed: {result.stderr[-500:]}"
        return json.loads(result.stdout)

    def events(self, job):
        return self.read(job, "export", "-o", "-")["traceEvents"]

    def report(self, job):
        report = self.read(job, "report", "--json")
        self.note(**{f"report_{job.folder.name}": report})
        for device in report["devices"]:
            for period in filter(None, (device, device["steady"])):
                assert sum(period["causes"].values()) == period["idle_ns"]
                assert period["busy_ns"] + period["idle_ns"] == period["window_ns"]
        return report
