"""Times every command on the recording of a PyTorch job, and on one ten times as long."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from capture_figures import require
from harness import COMMAND, WITH_SIM, environment

TRAINING = Path(__file__).resolve().parent / "programs/training.py"
SCALE = 10
# The job's own clock readings, on either side of it, set gpuwhy's time apart from the job's.
JOB = 'date +%s.%N >began; echo with_workers "$1" | python "$0"; date +%s.%N >ended'
READERS = {
    "report": ("report", "recording"),
    "report --html": ("report", "--html", "page.html", "recording"),
    "export": ("export", "-o", "trace.json", "recording"),
    "export to .gz": ("export", "-o", "trace.json.gz", "recording"),
    "diff": ("diff", "recording", "recording"),
    "top --once": ("top", "--once", "recording"),
    "doctor": ("doctor",),
}


def execute(command, folder):
    """Gives the wall clock at its start and end, and its peak memory in megabytes."""
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    began = time.time()
    child = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment(), **quiet)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    require(child.returncode == 0, f"{command} ended with status {child.returncode}")
    return began, time.time(), usage.ru_maxrss * 1024 / 1e6


def time_commands(folder, steps):
    """Each one's name, seconds and megabytes."""
    job = ("sh", "-c", JOB, TRAINING, steps)
    # The simulator's own script is left out of the start.
    timed_run = ("sh", "-c", 'date +%s.%N >called; exec "$@"', "sh", COMMAND, "run")
    _, returned, _ = execute((WITH_SIM, *timed_run, "-o", "recording", "--", *job), folder)
    called, began, ended = (float((folder / it).read_text()) for it in ("called", "began", "ended"))
    yield "run, until the job starts", began - called, None
    yield "run, after the job ends", returned - ended, None
    for name, arguments in READERS.items():
        wrapper = (WITH_SIM,) if name == "doctor" else ()
        start, end, megabytes = execute((*wrapper, COMMAND, *arguments), folder)
        yield name, end - start, megabytes


def cell(runs):
    seconds, megabytes = zip(*runs)
    memory = f", {max(megabytes):.0f} MB" if megabytes[0] else ""
    return f"{statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f}){memory}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=2000, help="of the shorter job")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sizes = (options.steps, SCALE * options.steps)
    runs = defaultdict(lambda: defaultdict(list))
    exported = {}
    for steps in sizes * options.rounds:
        with tempfile.TemporaryDirectory() as folder:
            for name, *figures in time_commands(Path(folder), steps):
                runs[name][steps].append(figures)
            exported[steps] = Path(folder, "trace.json").stat().st_size / 1e6
    print(f"On the simulated GPU; medians of {options.rounds} rounds, with their ranges")
    print(f"{'':28}" + "".join(f"{f'{steps:,} steps':36}" for steps in sizes))
    for name, by_size in runs.items():
        print(f"{name:28}" + "".join(f"{cell(by_size[steps]):36}" for steps in sizes))
    print(f"{'size of the export':28}" + "".join(f"{f'{exported[it]:.0f} MB':36}" for it in sizes))


if __name__ == "__main__":
    main()
