"""Builds gpuwhy into a folder of bin/, lib/ and share/, which the wheel and the tarball both hold.

Usage: release.py [--portable-only] FOLDER
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import notices
import toolchain

ROOT = Path(__file__).resolve().parents[1]
JOBS_MAX = 16

# Not RUNPATH, which would let LD_LIBRARY_PATH swap in a conda environment's libraries. Make and
# then the shell each take one layer of quoting.
SEARCH_PATH = "-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/gpuwhy'"

SYSTEM_ADVICE = """\
To build with this system's compiler, install these first, or their equivalents:
  sudo apt-get install make g++ zlib1g-dev libzstd-dev libxxhash-dev libsimdjson-dev \
libsqlite3-dev libutf8proc-dev libdw-dev libelf-dev libunwind8"""
MIRROR_ADVICE = """\
To download from a mirror of conda-forge, name it and try again:
  export GPUWHY_CONDA_CHANNEL=https://MIRROR/conda-forge"""


def make_install(folder: Path, build: Path, settings: list[str], variables: dict[str, str]) -> None:
    jobs = min(len(os.sched_getaffinity(0)), JOBS_MAX)
    command = ["make", "-s", f"-j{jobs}", f"BUILD={build}", "PREFIX=", "DESTDIR=$(STAGE)"]
    variables = {**variables, "STAGE": str(folder), "MAKEFLAGS": ""}
    with toolchain.exclusively(ROOT / build):
        subprocess.run([*command, *settings, "install-files"], cwd=ROOT, env=variables, check=True)


def objects_folder(name: str, scratch: Path) -> Path:
    """In the checkout if possible, so that the next build is quick."""
    build = ROOT / "build"
    writable = os.access(build if build.exists() else ROOT, os.W_OK)
    return Path("build", f"{name}-{os.geteuid()}") if writable else scratch / name


def make_cxx_library_private(folder: Path, patchelf: Path) -> None:
    """Renames the bundled libstdc++ and its symbol versions, in it and in its users.

    auditwheel takes any need for GLIBCXX or CXXABI as a need of the system's library, whichever
    file meets it. The new names are as long as the old, so nothing in the files moves.
    """
    private = folder / "lib/gpuwhy"
    library = (private / "libstdc++.so.6").rename(private / "libstdc++-private.so.6")
    users = (folder / "bin/gpuwhy", *private.glob("libsimdjson.*"))
    subprocess.run([patchelf, "--set-soname", library.name, library], check=True)
    subprocess.run(
        [patchelf, "--replace-needed", "libstdc++.so.6", library.name, *users], check=True
    )
    for file in (library, *users):
        renamed = re.sub(rb"GLIBCXX(?=_\d)", b"OWNLCXX", file.read_bytes())
        file.write_bytes(re.sub(rb"CXXABI(?=_\d)", b"OWNABI", renamed))


def bundle_libraries(folder: Path, tools: Path) -> None:
    private = folder / "lib/gpuwhy"
    private.mkdir()
    for component in notices.COMPONENTS:
        for library in component.libraries:
            shutil.copy(tools / "lib" / library, private / library)
    # Nine tenths of GCC's libraries is information for debuggers.
    strip = tools / f"bin/{toolchain.TARGET}-strip"
    subprocess.run([strip, private / "libstdc++.so.6", private / "libgcc_s.so.1"], check=True)
    make_cxx_library_private(folder, tools / "bin/patchelf")
    # It is loaded into the job, where under its own name it would stand in for the job's copy.
    unwinder = private / "libgpuwhy-unwind.so"
    shutil.copy(tools / "lib/libunwind.so.8", unwinder)
    subprocess.run([tools / "bin/patchelf", "--set-soname", unwinder.name, unwinder], check=True)


def build_portable(folder: Path, scratch: Path) -> None:
    tools = toolchain.provide(scratch)
    # Nothing else is inherited: an active conda environment sets flags that name its own libraries.
    variables = {
        "PATH": f"{tools}/bin:{os.environ.get('PATH', '')}:{os.defpath}",
        "C_INCLUDE_PATH": f"{tools}/include",
        "CPLUS_INCLUDE_PATH": f"{tools}/include",
        "LIBRARY_PATH": f"{tools}/lib",
        "TMPDIR": str(scratch),
    }
    settings = [f"CC={toolchain.TARGET}-gcc", "CFLAGS=-O2", "LTO=-flto=auto"]
    settings += ["CPPFLAGS=-include packaging/old_glibc.h"]
    settings += ["LDFLAGS=-static-libgcc -Wl,--as-needed", f"COMMAND_LDFLAGS={SEARCH_PATH}"]
    make_install(folder, objects_folder(tools.name, scratch), settings, variables)
    bundle_libraries(folder, tools)
    notices.write(folder / "share/doc/gpuwhy/NOTICES", tools)


def build_for_this_system(folder: Path, scratch: Path, advice: str) -> None:
    try:
        make_install(folder, scratch / "objects", [], dict(os.environ))
    except (OSError, subprocess.CalledProcessError):
        sys.exit(f"gpuwhy: the build with this system's compiler failed.\n{advice}")


def build(folder: Path, scratch: Path, portable_only: bool) -> None:
    choice = os.environ.get("GPUWHY_TOOLCHAIN", "")
    if choice not in ("", "system"):
        sys.exit(f"gpuwhy: GPUWHY_TOOLCHAIN is {choice!r}; it can only be 'system' or unset")
    if choice and not portable_only:
        return build_for_this_system(folder, scratch, SYSTEM_ADVICE)
    try:
        build_portable(folder, scratch)
    except toolchain.DownloadError as error:
        advice = f"gpuwhy: {error}\n{MIRROR_ADVICE}"
        if portable_only:
            sys.exit(advice)
        print(f"gpuwhy: {error}\ngpuwhy: trying this system's compiler instead", file=sys.stderr)
        build_for_this_system(folder, scratch, f"{SYSTEM_ADVICE}\n{advice}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds gpuwhy into an empty folder.")
    parser.add_argument("--portable-only", action="store_true", help="never use system libraries")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    if (sys.platform, platform.machine(), platform.libc_ver()[0]) != ("linux", "x86_64", "glibc"):
        sys.exit(f"gpuwhy: needs x86-64 Linux with glibc, and this is {platform.platform()}")
    with tempfile.TemporaryDirectory(prefix="gpuwhy-build.") as scratch:
        try:
            build(options.folder.absolute(), Path(scratch), options.portable_only)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"gpuwhy: the build failed: {error}")


if __name__ == "__main__":
    main()
