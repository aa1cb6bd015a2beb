"""Small Python training loops on the simulated GPU, written where a test needs them."""

import sys
import textwrap

from harness import COMMAND, PROGRAMS, WITH_SIM, Recording, run

PRELUDE = f"""\
import os, sys, time
sys.path.insert(0, {str(PROGRAMS)!r})
from tiny_cuda import wait, work
def train(steps, pause=0, kernel_ms=10):
    for _ in range(steps):
        work(int(kernel_ms * 1e6))
        wait()
        if pause:
            time.sleep(pause)
"""


def script(folder, body, name="train.py"):
    """The command that runs `body`, which may call train(steps, pause)."""
    (folder / name).write_text(PRELUDE + textwrap.dedent(body) + "\n")
    return (sys.executable, "-B", "-S", folder / name)


def shell_words(command):
    return " ".join(map(str, command))


def run_job(folder, *command, output="recording", outside=(), status=0, **variables):
    """With no `output`, the recording has its default name and is the result's path's child."""
    words = (
        WITH_SIM,
        *outside,
        COMMAND,
        "run",
        *(("-o", output) if output else ()),
        "--",
        *command,
    )
    return Recording(folder / (output or "."), run(*words, cwd=folder, status=status, **variables))


def steps(report):
    return report["devices"][0]["steady"]["steps"]
