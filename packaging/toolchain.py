"""Unpacks the compiler, glibc 2.17 and the libraries that toolchain.lock lists into the cache."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Iterator, NamedTuple

import mirrors
from rattler import Channel, Client

# The last rattler for Python 3.8 has annotations that take 3.9.
if not hasattr(os.PathLike, "__class_getitem__"):
    os.PathLike.__class_getitem__ = classmethod(lambda cls, _: cls)  # type: ignore[attr-defined]
from rattler.package_streaming import download_and_extract  # noqa: E402

LOCK = Path(__file__).with_name("toolchain.lock")
TARGET = "x86_64-conda-linux-gnu"
DOWNLOAD_SECONDS_MAX = 900

# Half of the packages' size, and of no use for C. The specs file would write a folder of the
# machine that built the compiler into every binary's search path.
UNWANTED = (
    "lib/gcc/*/*/specs",
    "lib/gcc/*/*/include/c++",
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


async def download_from(channel: str, package: Package, folder: Path) -> None:
    try:
        url = f"{Channel(channel).base_url.rstrip('/')}/{package.path}"
        client = Client.default_client(timeout=DOWNLOAD_SECONDS_MAX)
        sha256, _ = await download_and_extract(client, url, folder)
    except Exception as error:  # rattler's errors have no other common base
        raise DownloadError(f"cannot download {package.path} from {channel}: {error}") from error
    if sha256.hex() != package.sha256:
        raise DownloadError(f"{package.path} from {channel} does not match {LOCK.name}")


async def download(package: Package, folder: Path) -> None:
    *preferred, last = mirrors.channels()
    for channel in preferred:
        try:
            return await download_from(channel, package, folder)
        except DownloadError:
            shutil.rmtree(folder, ignore_errors=True)
    await download_from(last, package, folder)


async def download_all(packages: list[Package], parent: Path) -> None:
    """Lets each finish even if one fails, so that none writes to a folder that is being removed."""
    downloads = [download(package, parent / package.name) for package in packages]
    for failure in filter(None, await asyncio.gather(*downloads, return_exceptions=True)):
        raise failure


def move_into(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for entry in source.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            move_into(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)


def unpack(prefix: Path) -> None:
    """Leaves each package's description and licences in info/NAME."""
    print(f"gpuwhy: downloading a compiler and libraries (130 MB) to {prefix}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="download.", dir=prefix.parent) as scratch:
        merged = Path(scratch, "merged")
        packages = locked_packages()
        asyncio.run(download_all(packages, Path(scratch)))
        for package in packages:
            folder = Path(scratch, package.name)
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
