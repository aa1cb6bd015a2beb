"""Runs checks one at a time against a deadline, and keeps the results file up to date."""

import contextlib
import json
import os
import select
import signal
import tempfile
import time
import traceback
from collections import Counter, namedtuple
from pathlib import Path

# `function` takes a trial and returns its answer. `needs` names a Python module. A `spare` check
# repeats another in a second way, so running out of time before it is no failure.
Check = namedtuple("Check", "name function seconds needs spare", defaults=(None, False))

SHORTEST_USEFUL_SECONDS = 5
TAIL_BYTES = 2000


class Skipped(Exception):
    """The machine lacks something that the check needs."""


class Unsettled(Exception):
    """Nothing went wrong, but this machine cannot answer the question."""


def write_json(path, value):
    """By renaming, so that a kill leaves either the old contents or the new."""
    partial = path.with_name(path.name + ".partial")
    partial.write_text(json.dumps(value, indent=2) + "\n")
    partial.replace(path)


def tail(path, size=TAIL_BYTES):
    with open(path, "rb") as file:
        file.seek(max(0, path.stat().st_size - size))
        return file.read().decode(errors="replace")


def judge(check, trial):
    try:
        return {"outcome": "passed", "answer": check.function(trial)}
    except Skipped as reason:
        return {"outcome": "skipped", "answer": str(reason)}
    except Unsettled as reason:
        return {"outcome": "unsettled", "answer": str(reason)}
    except Exception as error:
        line = traceback.extract_tb(error.__traceback__)[-1].line
        answer = str(error) if isinstance(error, AssertionError) else repr(error)
        return {"outcome": "failed", "answer": answer or line, "traceback": traceback.format_exc()}


def work_and_exit(check, make_trial, folder, seconds):
    try:
        os.setsid()
        # Should the runner be killed outright, the group still ends.
        signal.signal(signal.SIGALRM, lambda *_: os.killpg(0, signal.SIGKILL))
        signal.alarm(int(seconds) + 3)
        write_json(folder / "judgement.json", judge(check, make_trial(folder)))
    finally:
        os._exit(0)


def run_isolated(check, make_trial, folder, seconds):
    """In a process group of its own, which is then killed. False if the time ran out."""
    ended, held_by_worker = os.pipe()
    worker = os.fork()
    if worker == 0:
        work_and_exit(check, make_trial, folder, seconds)
    try:
        os.close(held_by_worker)
        return bool(select.select([ended], [], [], seconds)[0])
    finally:
        # The worker is not reaped yet, so its id cannot have passed to anyone else.
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError):
                kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)
        os.close(ended)


def run_check(check, make_trial, folder, seconds_left):
    began = time.monotonic()
    in_time = run_isolated(check, make_trial, folder, min(check.seconds, seconds_left))
    if (folder / "judgement.json").exists():
        result = json.loads((folder / "judgement.json").read_text())
    elif in_time:
        result = {"outcome": "failed", "answer": "the check's own process died"}
    elif seconds_left < check.seconds:
        result = {"outcome": "not_reached", "answer": "cut short by the deadline"}
    else:
        result = {"outcome": "failed", "answer": f"timed out after {check.seconds} s"}
    result["seconds"] = round(time.monotonic() - began, 1)
    if (folder / "figures.json").exists():
        result["figures"] = json.loads((folder / "figures.json").read_text())
    if result["outcome"] in ("failed", "not_reached"):
        outputs = (path for path in sorted(folder.glob("*/*.txt")) if path.stat().st_size)
        result["output"] = {str(path.relative_to(folder)): tail(path) for path in outputs}
    return result


class Results:
    """Every check is in the file from the start, as not reached."""

    def __init__(self, path, checks, **heading):
        self.path = path
        self.checks = checks
        self.heading = heading
        self.began = time.monotonic()
        self.by_name = {check.name: {"outcome": "not_reached"} for check in checks}
        self.save()

    def counts(self):
        return Counter(result["outcome"] for result in self.by_name.values())

    def verdict(self):
        counts = self.counts()
        if counts["failed"]:
            word = "failed"
        else:
            word = "incomplete" if counts["not_reached"] or counts["skipped"] else "passed"
        return f"rehearsal_{word}" if self.heading["simulated"] else word

    def is_success(self):
        required = (self.by_name[check.name] for check in self.checks if not check.spare)
        missed = any(result["outcome"] == "not_reached" for result in required)
        return self.counts()["passed"] > 0 and not self.counts()["failed"] and not missed

    def first_not_reached(self):
        names = (
            name for name, result in self.by_name.items() if result["outcome"] == "not_reached"
        )
        return next(names, None)

    def add(self, name, result):
        self.by_name[name] = result
        self.save()

    def save(self):
        seconds = round(time.monotonic() - self.began, 1)
        summary = {"verdict": self.verdict(), "counts": self.counts(), "seconds": seconds}
        write_json(self.path, {**summary, **self.heading, "checks": self.by_name})


def run_all(results, make_trial, deadline, keep=None):
    """`keep` is shown each check's name and folder before the folder is removed."""
    for check in results.checks:
        seconds_left = deadline - time.monotonic()
        if seconds_left < SHORTEST_USEFUL_SECONDS:
            break
        scratch = tempfile.TemporaryDirectory(prefix="gpu-check-")
        result = run_check(check, make_trial, Path(scratch.name), seconds_left)
        results.add(check.name, result)
        line = f"{result['outcome']:11} {check.name:26} {result['seconds']:5.1f} s"
        print(f"{line}  {result['answer']}", flush=True)
        # The collector of a killed job may still be writing there.
        with contextlib.suppress(OSError), scratch:
            if keep:
                keep(check.name, Path(scratch.name))
