"""Keeps stale binaries, and the developer's language, prices and signals, out of the tests."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

for name in list(os.environ):
    if name.startswith(("LC_", "LANGUAGE", "GPUWHY_LANG", "GPUWHY_PRICE")):
        del os.environ[name]
os.environ["LANG"] = "C.UTF-8"

# A shell starts background commands with these ignored, and the jobs would inherit that. Unlike
# that, a handler is reset by exec.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_sessionstart(session):
    """However pytest was started, what it runs is built from the sources as they are."""
    config = session.config
    if hasattr(config, "workerinput"):
        return
    is_quick = all("golden" in Path(path).resolve().parts for path in config.args)
    make = ("make", "-s", "checked-command" if is_quick else "test-programs")
    if subprocess.run(make, cwd=config.rootpath).returncode:
        pytest.exit("the build failed", returncode=2)
