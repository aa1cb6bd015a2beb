"""What the tests of cards share."""

import functools
import shlex
import tempfile
from pathlib import Path

from harness import BUILD, COMMAND, PROGRAMS, WITH_SIM, Recording, compile_program, record, run

SOURCE = PROGRAMS / "cards_job.c"
CAUSES = ("placement", "shared_gpu", "throttled")
# About 2.5 s, which is enough for several of each of NVML's readings.
METERED = ("steps=100", "kernels=25000")


@functools.lru_cache(maxsize=None)
def program():
    folder = tempfile.TemporaryDirectory(dir=BUILD)
    return folder, compile_program(SOURCE, Path(folder.name, "cards_job"), cuda=True)


def job(*options, **variables):
    """The job as a shell command."""
    settings = (f"{name}={value}" for name, value in variables.items())
    return shlex.join(["env", *settings, str(program()[1]), *options])


def together(*commands):
    """A shell command that runs others side by side, and fails if one does."""
    started = "".join(f"{command} & p{index}=$!; " for index, command in enumerate(commands))
    return started + " && ".join(f"wait $p{index}" for index in range(len(commands)))


def under_gpuwhy(command, folder="recording"):
    return f"{shlex.quote(str(COMMAND))} run -o {folder} -- sh -c {shlex.quote(command)}"


def record_job(folder, *options, **variables):
    return record(program()[1], *options, cwd=folder, sim=True, **variables)


def record_shell(folder, command, **variables):
    """Runs a command that starts its own collectors, all on one simulated machine."""
    result = run(WITH_SIM, "sh", "-c", command, cwd=folder, **variables)
    return Recording(folder / "recording", result)


def findings(report):
    return [finding for finding in report["findings"] if finding["cause"] in CAUSES]


def details(report):
    return [(finding["cause"], finding["detail"]) for finding in findings(report)]


def evidence(report):
    return " ".join(sentence for finding in findings(report) for sentence in finding["evidence"])


def flowing(text):
    return " ".join(text.split())
