"""Reads, and steers, a job such as programs/long_job.c while it is being recorded."""

import contextlib
import subprocess

from harness import (
    COMMAND,
    LIBRARY,
    PROGRAMS,
    WITH_SIM,
    Recording,
    environment,
    eventually,
    marked_line,
)

SOURCE = PROGRAMS / "long_job.c"


def line_of(marker):
    return marked_line(SOURCE, marker)


def wait_for(condition, patience=120):
    """Rarely, since each try makes a report."""
    return eventually(condition, patience, pause=0.1)


class Live(Recording):
    def tell(self, order):
        self.job.stdin.write(order)
        self.job.stdin.flush()

    def report_when(self, condition):
        return wait_for(lambda: condition(report := self.report()) and report)

    def run_for(self, steps):
        def has_them(report):
            return any(
                (device["steady"] or {}).get("steps", 0) >= steps for device in report["devices"]
            )

        return self.report_when(has_them)

    def finish(self, order=""):
        """The report, once the job has ended and the collector has seen that."""
        _, self.stderr = self.job.communicate(order, timeout=120)
        wait_for((self.path / "report.txt").exists)
        return self.report()


def stalls(report):
    return [finding for finding in report["findings"] if finding["cause"] == "stalled"]


def running(program, folder, launches=1, kernel_us=2000, sleep_us=8000, **settings):
    return started((program, launches, kernel_us, sleep_us), folder, **settings)


@contextlib.contextmanager
def started(command, folder, how="preload", options=(), **variables):
    """The command must first print its process id."""
    path = folder / "recording"
    if how == "run":
        command = (COMMAND, "run", "-o", path, *options, "--", *command)
    else:
        variables.update(LD_PRELOAD=LIBRARY, GPUWHY_OUTPUT=path)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = [str(word) for word in (WITH_SIM, *command)]
    with subprocess.Popen(
        words, cwd=folder, env=environment(**variables), text=True, **pipes
    ) as job:
        try:
            live = Live(path, job)
            live.pid = int(job.stdout.readline())
            wait_for(lambda: any(file.stat().st_size for file in path.glob("*/events.gpuwhy")))
            yield live
        finally:
            job.terminate()
