"""Records a program, applies the report's first fix, and times the program before and after."""

from __future__ import annotations

import csv
import itertools
import json
import shutil
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from applying import apply_fix
from harness import COMMAND, WITH_SIM, run
from real_programs import SCRIPTS

MEDIAN_ERROR, WORST_ERROR = 0.10, 0.25
# gpuwhy prints no fix that buys less.
FASTER = 1.03
OFFLINE = dict(HF_HUB_OFFLINE=1, USE_HUB_KERNELS="NO", YOLO_OFFLINE=1, YOLO_AUTOINSTALL=0)


def time_for_each_sample(folder):
    """Of the whole loop, with its evaluations and saves. A fix may change the batch."""
    if (folder / "stopwatch.json").exists():
        result = json.loads((folder / "stopwatch.json").read_text())
        return result["seconds"] / result["work"]
    # Ultralytics' command takes no stopwatch, but notes when each epoch ends.
    with open(folder / "run/results.csv") as file:
        ends = [float(row["time"]) for row in csv.DictReader(file)]
    return (ends[-1] - ends[0]) / (len(ends) - 1)


class Bench:
    """Runs programs in `folder`, on the simulated GPU."""

    python = "python"

    def __init__(self, folder, command=COMMAND):
        self.folder = folder
        self.command = command
        self.numbers = itertools.count(1)
        self.launch((self.python, SCRIPTS.parent / "make_data.py", folder / "data"), folder)

    def launch(self, command, folder, **variables):
        run(WITH_SIM, *command, cwd=folder, **variables)

    def prepare(self, program, source, name):
        """Each run starts in an empty folder, so that none finds an earlier one's checkpoints."""
        folder = self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(SCRIPTS, folder)
        (folder / program.script).write_text(source)
        (folder / "data").symlink_to(self.folder / "data")
        command = ("sh" if program.script.endswith(".sh") else self.python, program.script)
        variables = dict(OFFLINE, YOLO_CONFIG_DIR=folder, GPUSIM_KERNEL_US=program.kernel_us)
        return folder, command, variables

    def run(self, program, source, wrapper=(), **variables):
        folder, command, own = self.prepare(program, source, program.name)
        self.launch((*wrapper, *command), folder, **variables, **own)
        return folder

    def report(self, program):
        recording = self.folder / f"{program.name}-{next(self.numbers)}.recording"
        self.run(program, program.source, (self.command, "run", "-o", recording, "--"))
        return json.loads(run(self.command, "report", "--json", recording, cwd=self.folder).stdout)

    def time(self, program, source, **variables):
        return time_for_each_sample(self.run(program, source, **variables))


@dataclass
class Outcome:
    finding: dict | None = None
    before: list[float] = field(default_factory=list)
    after: list[float] = field(default_factory=list)
    first_findings: list[dict] = field(default_factory=list)

    @property
    def predicted(self):
        return self.finding and self.finding["predicted_speedup"]

    @property
    def measured(self):
        return (
            statistics.median(self.before) / statistics.median(self.after) if self.after else None
        )

    @property
    def spread(self):
        gains = [before / after for before, after in zip(self.before, self.after)]
        return (max(gains) - min(gains)) / self.measured if len(gains) > 1 else None

    @property
    def error(self):
        return self.predicted / self.measured - 1 if self.predicted and self.measured else None

    @property
    def line(self):
        site = self.finding and self.finding["site"]
        return site and f"{Path(site['file']).name}:{site['line']}"


def try_first_fix(bench, program, rounds, outcome):
    """Fills in `outcome` as it goes, so that a failure leaves what was learnt before it."""
    for _ in range(rounds):
        findings = bench.report(program)["findings"]
        assert findings, "the report has no finding"
        outcome.first_findings.append(findings[0])
    by_gain = sorted(outcome.first_findings, key=lambda each: each["predicted_speedup"] or 0)
    outcome.finding = by_gain[len(by_gain) // 2]
    fixed, variables = apply_fix(program.source, outcome.finding, program.rewrites)
    for _ in range(rounds):
        outcome.before.append(bench.time(program, program.source))
        outcome.after.append(bench.time(program, fixed, **variables))
