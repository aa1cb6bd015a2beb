"""Unpacks conda-forge's packages, each into a folder with its file's name.

Usage: download.py FOLDER SHA256 PATH [SHA256 PATH]...
"""

from __future__ import annotations

import asyncio
import os
import shutil
import sys
from pathlib import Path

import mirrors
from rattler import Channel, Client

# The last rattler for Python 3.8 has annotations that take 3.9.
if not hasattr(os.PathLike, "__class_getitem__"):
    os.PathLike.__class_getitem__ = classmethod(lambda cls, _: cls)  # type: ignore[attr-defined]
from rattler.package_streaming import download_and_extract  # noqa: E402

SECONDS_MAX = 900


async def download(sha256: str, path: str, parent: Path) -> str:
    """Returns what went wrong with the last channel, or nothing."""
    folder = parent / Path(path).name
    problem = ""
    for channel in mirrors.channels():
        try:
            url = f"{Channel(channel).base_url.rstrip('/')}/{path}"
            client = Client.default_client(timeout=SECONDS_MAX)
            found, _ = await download_and_extract(client, url, folder)
            if found.hex() == sha256:
                return ""
            problem = f"{path} from {channel} does not match toolchain.lock"
        except Exception as error:  # rattler's errors have no other common base
            problem = f"cannot download {path} from {channel}: {error}"
        shutil.rmtree(folder, ignore_errors=True)
    return problem


async def download_all(folder: str, *packages: str) -> str:
    pairs = zip(packages[::2], packages[1::2])
    problems = await asyncio.gather(*(download(*pair, Path(folder)) for pair in pairs))
    return next(filter(None, problems), "")


if __name__ == "__main__":
    failure = asyncio.run(download_all(*sys.argv[1:]))
    print(failure, end="", file=sys.stderr, flush=True)
    # rattler's threads can crash an interpreter that shuts down, hence a process of its own.
    os._exit(1 if failure else 0)
