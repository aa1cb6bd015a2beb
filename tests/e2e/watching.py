"""Runs `gpuwhy top` beside a job, and reads its screen and its metrics."""

import contextlib
import fcntl
import functools
import os
import re
import select
import struct
import subprocess
import termios

from harness import CHECKED_COMMAND, ROOT, environment, eventually, run

SAMPLE = re.compile(r"gpuwhy_(\w+)\{(.*)\} (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')
CONTROL = re.compile(r"\x1b\[([?\d;]*)([A-Za-z])")
LEAVE = "\x1b[?25h\x1b[?1049l"


@functools.lru_cache(maxsize=None)
def promtool():
    return run(ROOT / "scripts/promtool", cwd=ROOT, timeout=900).stdout.strip()


@contextlib.contextmanager
def top(*arguments, cwd, variables=None, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, **options}
    with subprocess.Popen(
        [str(word) for word in (CHECKED_COMMAND, "top", *arguments)],
        cwd=cwd,
        env=environment(**{"LC_ALL": "C", "ASAN_OPTIONS": "exitcode=99", **(variables or {})}),
        **{"stderr": subprocess.PIPE, "encoding": "utf-8", **options},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = [
            (name, {key: re.sub(r"\\(.)", r"\1", value) for key, value in LABEL.findall(labels)}, n)
            for name, labels, n in SAMPLE.findall(text)
        ]

    def select(self, metric, **wanted):
        return [
            (labels, float(number))
            for name, labels, number in self.samples
            if name == metric and wanted.items() <= labels.items()
        ]

    def value(self, metric, **wanted):
        """None if there is no such sample."""
        found = self.select(metric, **wanted)
        assert len(found) <= 1
        return found[0][1] if found else None

    def check(self):
        assert not run(promtool(), "check", "metrics", cwd=ROOT, input=self.text).stderr
        series = [(name, *sorted(labels.items())) for name, labels, _ in self.samples]
        assert len(set(series)) == len(series)
        return self


def metrics_when(path, condition):
    def read():
        with contextlib.suppress(FileNotFoundError):
            metrics = Metrics(path.read_text(encoding="utf-8"))
            return condition(metrics) and metrics

    return eventually(read, patience=120, pause=0.05)


class Terminal:
    """A pseudo-terminal that knows the few controls that `top` may use, and fails on others."""

    def __init__(self):
        self.master, self.slave = os.openpty()
        self.output = b""
        self.resize(24, 80)

    def resize(self, rows, columns):
        self.rows = rows
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def modes(self):
        return termios.tcgetattr(self.slave)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16)
        return self.output.decode(errors="ignore")

    def screen(self):
        rows, row = {}, 1
        pieces = CONTROL.split(self.read())
        for arguments, control, text in zip(pieces[1::3], pieces[2::3], pieces[3::3]):
            assert control in "HKJmhl"
            if control == "H":
                row = int(arguments.split(";")[0])
            elif control == "K":
                rows[row] = ""
            elif control == "J":
                rows = {number: line for number, line in rows.items() if number < row}
            rows[row] = rows.get(row, "") + text
        return "\n".join(rows[number] for number in sorted(rows)[: self.rows]).rstrip()

    def screen_when(self, condition):
        return eventually(lambda: condition(shown := self.screen()) and shown, 120, 0.05)

    @contextlib.contextmanager
    def running(self, *arguments, cwd, **variables):
        with top(
            *arguments,
            cwd=cwd,
            variables={"TERM": "xterm", "NO_COLOR": "", **variables},
            **dict.fromkeys(("stdin", "stdout", "stderr"), self.slave),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        ) as process:
            yield process

    def close(self):
        os.close(self.master)
        os.close(self.slave)
