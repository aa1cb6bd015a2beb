"""Runs as a recorded kernel starts. It names each cell's code, and adds %gpuwhy and %%gpuwhy."""

from __future__ import annotations

import argparse
import atexit
import contextlib
import hashlib
import html
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from IPython import get_ipython  # type: ignore[import-not-found]
from IPython.core.error import UsageError  # type: ignore[import-not-found]
from IPython.display import display  # type: ignore[import-not-found]

# Finished work takes up to a quarter of a second to be flushed.
FLUSH_SECONDS = 0.6
STARTED = time.time()
STARTING_FOLDER = Path.cwd()
FRAME = (
    '<iframe sandbox="allow-scripts" style="width:100%;height:80vh;border:0" srcdoc="{}"></iframe>'
)


class CellFiles:
    """ipykernel names a cell by a hash, which tells the reader of a report nothing. It also keeps
    the text in memory, where gpuwhy cannot see what a line does with a value that it reads back."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gpuwhy-cells-"))
        self.owner = os.getpid()
        self.number = 0
        self.is_numbered = False
        atexit.register(self.remove)

    def before_cell(self, info: Any) -> None:
        """A cell that a magic runs keeps the number of the one around it."""
        self.is_numbered = info.store_history

    def name(self, raw_code: str, transformed_code: str, number: int) -> str:
        if self.is_numbered:
            self.number, self.is_numbered = number, False
        code = transformed_code.encode(errors="replace")
        path = self.folder / hashlib.sha256(code).hexdigest()[:12] / f"In[{self.number}].py"
        with contextlib.suppress(OSError):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(code)
            # The page distrusts a file that is newer than the job, but this one never changes.
            os.utime(path, (time.time(), STARTED - 60))
        return str(path)

    def remove(self) -> None:
        if os.getpid() == self.owner:
            shutil.rmtree(self.folder, ignore_errors=True)


def own_recording() -> Path | None:
    """Other notebooks record beside it, and in a container an earlier kernel had the same pid."""
    if os.environ.get("GPUWHY_OUTPUT"):
        return STARTING_FOLDER / os.environ["GPUWHY_OUTPUT"]
    folders = STARTING_FOLDER.glob(f"gpuwhy-*-{os.getpid()}")
    return max((path for path in folders if path.stat().st_mtime > STARTED - 60), default=None)


def page_path(options: list[str]) -> str | None:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--html")
    path: str | None = parser.parse_known_args(options)[0].html
    return path


def report(options: list[str]) -> None:
    time.sleep(FLUSH_SECONDS)
    recording = own_recording()
    if not recording:
        print("gpuwhy: no recording yet; one starts when CUDA is loaded", file=sys.stderr)
        return
    result = subprocess.run(
        [os.environ["GPUWHY_COMMAND"], "report", *options, str(recording)],
        env={name: value for name, value in os.environ.items() if name != "LD_PRELOAD"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    path = page_path(options) if result.returncode == 0 else None
    sys.stdout.write("" if path == "-" else result.stdout)
    sys.stderr.write(result.stderr)
    if path:
        page = result.stdout if path == "-" else Path(path).read_text(encoding="utf-8")
        display({"text/html": FRAME.format(html.escape(page))}, raw=True)


def gpuwhy(line: str, cell: str | None = None) -> None:
    """%%gpuwhy [OPTION...] runs a cell, and says why the GPU was idle in it.
    %gpuwhy [OPTION...] reports on all cells so far.

    The options are those of `gpuwhy report`. With --html FILE, the page is shown too."""
    options = shlex.split(line)
    if cell is None:
        report(options)
        return
    options += ["--since", repr(time.time())]
    # A comment keeps the lines' numbers, but another cell magic must come first.
    result = get_ipython().run_cell(
        cell if cell.lstrip().startswith("%%") else f"# %%gpuwhy\n{cell}"
    )
    report(options)
    if not result.success:
        # The traceback has been shown, but "Run All" must stop here too.
        raise UsageError("the cell ended with an error")


def set_up() -> None:
    shell = get_ipython()
    files = CellFiles()
    shell.events.register("pre_run_cell", files.before_cell)
    shell.compile.get_code_name = files.name
    shell.register_magic_function(gpuwhy, "line_cell")


set_up()
