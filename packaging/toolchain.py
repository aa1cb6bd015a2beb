"""Unpacks the compiler, glibc 2.17 and the libraries that toolchain.lock lists into the cache."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

LOCK = Path(__file__).with_name("toolchain.lock")
TARGET = "x86_64-conda-linux-gnu"

# Half of the packages' size, and of no use here. The specs file would write a folder of the
# machine that built the compiler into every binary's search path.
UNWANTED = (
    "lib/gcc/*/*/specs",
    "lib/gcc/*/*/lib*san.a",
    "lib/gcc/*/*/libstdc++*.a",
    "lib/gcc/*/*/plugin",
    "libexec/gcc/*/*/cc1obj*",
    "*/sysroot/usr/lib64/locale",
    "*/sysroot/usr/share",
)


class DownloadError(Exception):
    pass


class Package(NamedTuple):
    sha256: str
    path: str

    @property
    def name(self) -> str:
        return Path(self.path).name.rsplit("-", 2)[0]


def locked_packages() -> list[Package]:
    lines = LOCK.read_text().splitlines()
    return [Package(*line.split()) for line in lines if line and not line.startswith("#")]


@contextlib.contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        # Some network filesystems have no locks, and builds seldom overlap.
        with contextlib.suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def writable_cache() -> Path | None:
    """The folder that scripts/cache-dir prints. A container's user may have no home."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cache = Path(os.environ.get("GPUWHY_CACHE") or Path(base, "gpuwhy")).absolute()
    with contextlib.suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    return cache if os.access(cache, os.W_OK) else None


def download(packages: list[Package], folder: Path) -> None:
    words = [word for package in packages for word in package]
    command = [sys.executable, "-B", str(LOCK.with_name("download.py")), str(folder), *words]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        raise DownloadError(result.stderr or f"the download ended with status {result.returncode}")


def move_into(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            move_into(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)


def unpack(prefix: Path) -> None:
    """Leaves each package's description and licences in info/NAME."""
    print(f"gpuwhy: downloading a compiler and libraries (145 MB) to {prefix}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="download.", dir=prefix.parent) as scratch:
        merged = Path(scratch, "merged")
        packages = locked_packages()
        download(packages, Path(scratch))
        for package in packages:
            folder = Path(scratch, Path(package.path).name)
            move_into(folder / "info", merged / "info" / package.name)
            move_into(folder, merged)
        for path in [path for pattern in UNWANTED for path in merged.glob(pattern)]:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        merged.rename(prefix)


def provide(scratch: Path) -> Path:
    """Returns the toolchain's prefix, which is in `scratch` if there can be no cache."""
    identity = hashlib.sha256(repr((locked_packages(), UNWANTED)).encode()).hexdigest()[:12]
    prefix = (writable_cache() or scratch) / f"toolchain-{identity}"
    with exclusively(prefix):
        if not prefix.exists():
            unpack(prefix)
    return prefix
