"""Runs a job without gpuwhy and with it, for tests that look for a difference."""

import contextlib
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import COMMAND, LIBRARY, WITH_SIM, Recording, environment, eventually, run

PROGRAMS = Path(__file__).resolve().parent / "programs"
BOTH_WAYS = pytest.mark.parametrize("how", ["preload", "run"])
ORDERS = {"before": '"$0 $LD_PRELOAD"', "after": '"$LD_PRELOAD $0"'}
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
PATIENCE = 60
# Isolated from the machine's site packages, which also makes it start faster.
PYTHON = (sys.executable, "-B", "-S")


def python(code):
    return (*PYTHON, "-c", code)


def launcher(how, recording="recording", library=LIBRARY, command=COMMAND):
    """The words that go before a command. `how` is None for no gpuwhy."""
    if how == "run":
        return (command, "run", "-o", recording, "--")
    if how == "preload":
        script = 'export GPUWHY_OUTPUT="$0" LD_PRELOAD="$1 $LD_PRELOAD"; shift; exec "$@"'
        return ("sh", "-c", script, recording, library)
    return ()


def with_library(library, order):
    """The words that preload another library, before or after gpuwhy's."""
    return ("sh", "-c", f'export LD_PRELOAD={ORDERS[order]}; exec "$@"', library)


def own_stderr(stderr):
    """Less gpuwhy's notices, and the report that `gpuwhy run` ends with."""
    without_report = re.sub(r"(?ms)^\ngpuwhy: .*", "", stderr)
    return re.sub(r"gpuwhy: .*\n", "", without_report)


def compare(*command, how, cwd, outside=(), status=0, sim=False, **variables):
    """Asserts equal output and status, and returns the recording. `outside` wraps gpuwhy too."""
    jobs = {}
    for way in (None, how):
        folder = cwd / (way or "plain")
        folder.mkdir(exist_ok=True)
        words = (*[WITH_SIM] * sim, *outside, *launcher(way), *command)
        jobs[way] = run(*words, cwd=folder, status=status, **variables)
    assert jobs[how].stdout == jobs[None].stdout != ""
    assert own_stderr(jobs[how].stderr) == jobs[None].stderr
    return Recording(cwd / how / "recording", jobs[how])


def writers(recording, name="mark"):
    """The (pid, tid) of each thread that was recorded writing to the file of that name."""
    writes = (p for p in recording.slices() if p["args"].get("bytes") and "write" in p["name"])
    return {(p["pid"], p["tid"]) for p in writes if Path(p["args"].get("target", "")).name == name}


def processes_in(folder):
    """The live processes that work in a test's own folder, as their command lines by pid."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").resolve(strict=True) == folder.resolve():
                found[int(process.name)] = (process / "cmdline").read_bytes().split(b"\0")[:-1]
    return found


def status_field(pid, name):
    with contextlib.suppress(OSError):
        return re.search(rf"{name}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text())[1]


def collector_in(folder):
    def find():
        for pid, words in processes_in(folder).items():
            if words == [b"gpuwhy", b"collect"] or status_field(pid, "Name") == "gpuwhy-collect":
                return pid

    return eventually(find)


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    eventually(lambda: status_field(pid, "State") == "T")


@contextlib.contextmanager
def started(*command, cwd, stderr=subprocess.PIPE, **variables):
    """A job that says "ready", and that the test steers through its standard input and output."""
    job = subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env=environment(**variables),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        bufsize=0,
        preexec_fn=lead_a_group,
    )
    try:
        assert hear(job) == "ready"
        yield job
    finally:
        end_all_in(cwd)
        job.kill()
        job.communicate()


def lead_a_group():
    """As a shell's foreground job starts, even if the tests were started in the background."""
    os.setpgid(0, 0)
    restore_signals()


def restore_signals():
    for name in ("HUP", "INT", "QUIT", "TSTP", "TTIN", "TTOU"):
        signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_DFL)


def end_all_in(folder):
    """Only what a test started works in its folder."""
    for pid in processes_in(folder):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def readable(stream):
    return bool(select.select([stream], [], [], PATIENCE)[0])


def hear(job):
    assert readable(job.stdout), "the job says nothing"
    return job.stdout.readline().decode().rstrip("\n")


def tell(job, line=""):
    job.stdin.write(f"{line}\n".encode())


def need(*command, reason):
    """Skips the test unless the machine lets this command succeed."""
    try:
        result = run(*command, cwd="/", status=None)
    except FileNotFoundError:
        pytest.skip(f"{reason}: no {command[0]}")
    if result.returncode:
        pytest.skip(f"{reason}: {result.stderr.strip()}")
