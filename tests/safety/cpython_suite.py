"""Runs parts of CPython's own test suite with and without gpuwhy, and compares each test's result.

The suite's tests that need the network stay off.
"""

import argparse
import functools
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

AREAS = {
    "I/O": "io fileio file bufio file_eintr eintr fcntl mmap select selectors poll epoll pty",
    "os": "os posix resource fork1 wait3 wait4",
    "subprocess": "subprocess popen",
    "signals": "signal threadsignals faulthandler",
    "threading": "threading thread threading_local queue",
    "multiprocessing": "multiprocessing_fork multiprocessing_forkserver multiprocessing_spawn",
}
MODULES = [f"test_{name}" for names in AREAS.values() for name in names.split()]
OUTCOMES = {"failure": "failed", "error": "failed", "skipped": "skipped"}
# Some of the suite's tests depend on timing, so a module that differs gets further tries.
TRIES = 3
MODULE_SECONDS_MAX = 1200


def find_python():
    """Distributions ship the suite apart from the interpreter, and some releases install part."""
    probe = "import test.test_os, test.test_multiprocessing_fork"
    for python in (sys.executable, "/usr/bin/python3"):
        if subprocess.run([python, "-c", probe], capture_output=True).returncode == 0:
            return python
    sys.exit("No Python here has its test suite. Name one that does with --python.")


@functools.lru_cache(maxsize=None)
def resources(python):
    """Newer suites leave out the tests that sleep for long, unless asked."""
    usage = subprocess.run([python, "-m", "test", "--help"], capture_output=True).stdout
    return "none,walltime" if b"walltime" in usage else "none"


def restore_signals():
    """A shell ignores these in a background command, and the suite needs them."""
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def run_module(python, module, folder, **variables):
    """Each test's outcome by name. The module's entry shows a crash or a changed environment."""
    folder.mkdir()
    results = folder / "results.xml"
    command = [python, "-B", "-m", "test", f"--use={resources(python)}", "--fail-env-changed"]
    command += [f"--timeout={MODULE_SECONDS_MAX}", f"--junit-xml={results}", "-v", module]
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("GPUWHY_", "LD_PRELOAD"))}
    with open(folder / "log", "w") as log:
        status = subprocess.call(
            command,
            cwd=folder,
            env={**kept, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    outcomes = {module: f"exit status {status}"}
    for case in ElementTree.parse(results).iter("testcase") if results.exists() else ():
        marks = [OUTCOMES[child.tag] for child in case if child.tag in OUTCOMES]
        if outcomes.get(case.get("name")) != "failed":
            outcomes[case.get("name")] = marks[0] if marks else "passed"
    return outcomes


def count_events(build, recording):
    report = subprocess.run([build / "gpuwhy", "report", "--json", recording], capture_output=True)
    return json.loads(report.stdout)["capture"]["events"] if report.returncode == 0 else 0


def run_both(options, module, folder):
    folder.mkdir()
    recording = folder / "recording"
    preload = {"LD_PRELOAD": str(options.build / "libgpuwhy.so"), "GPUWHY_OUTPUT": str(recording)}
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(run_module, options.python, module, folder / "plain")
        recorded = pool.submit(run_module, options.python, module, folder / "recorded", **preload)
    return plain.result(), recorded.result(), count_events(options.build, recording)


def compare_module(options, module, totals):
    """Returns whether the module was recorded, and each of its tests agreed in some try."""
    plain, recorded, events = run_both(options, module, options.keep / f"{module}-1")
    differing = {name for name in {*plain, *recorded} if plain.get(name) != recorded.get(name)}
    counts = Counter(outcome for name, outcome in recorded.items() if name != module)
    print(f"{module}: {describe(counts)}; {events:,} events recorded", flush=True)
    for name in sorted(differing):
        print(f"  {name}: {plain.get(name)} without gpuwhy, {recorded.get(name)} with", flush=True)
    for attempt in range(2, TRIES + 1):
        if not differing:
            break
        plain, recorded, _ = run_both(options, module, options.keep / f"{module}-{attempt}")
        agreeing = {name for name in differing if plain.get(name) == recorded.get(name)}
        for name in sorted(agreeing):
            print(f"  {name}: {plain.get(name)} both ways in try {attempt}", flush=True)
        totals["agreed only on a further try"] += len(agreeing - {module})
        differing -= agreeing
    totals.update(counts, differ=len(differing))
    return bool(events and counts and not differing)


def describe(counts):
    return (
        ", ".join(f"{count:,} {outcome}" for outcome, count in counts.most_common()) or "no tests"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--python", help="the interpreter to test")
    parser.add_argument("--keep", type=Path, help="a new folder for the logs and recordings")
    parser.add_argument("modules", nargs="*", default=MODULES)
    options = parser.parse_args()
    options.python = options.python or find_python()
    options.build = options.build.resolve()
    restore_signals()
    subprocess.run([options.python, "--version"], check=True)
    totals = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = Path(options.keep or scratch).resolve()
        options.keep.mkdir(exist_ok=True)
        bad = [name for name in options.modules if not compare_module(options, name, totals)]
    print(f"In all: {describe(totals)}")
    if bad:
        sys.exit(f"Different, or not recorded: {' '.join(bad)}")


if __name__ == "__main__":
    main()
