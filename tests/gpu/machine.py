"""Finds out what the machine has: GPUs, frameworks, CUPTI, and binaries that start on it."""

import importlib.metadata
import importlib.util
import os
import platform
import subprocess
import sys
from pathlib import Path

from trial import clean_environment, python, read_facts

BINARIES = ("libgpuwhy.so", "gpuwhy", "demo", "gpu-probe.so")
FRAMEWORKS = ("torch", "triton", "jax", "cupy", "numpy")
PACKAGE_PREFIXES = (*FRAMEWORKS, "nvidia-cuda-cupti", "nvidia-cuda-runtime")
TOOLKIT_FOLDERS = ("lib", "lib64", "extras/CUPTI/lib64")


class Unusable(Exception):
    """No check can run here."""


def output_of(command, seconds):
    """Raises Unusable with the last line of the command's complaint."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    try:
        process = subprocess.Popen(command, env=clean_environment(), **pipes)
    except OSError as error:
        raise Unusable(str(error)) from None
    try:
        output, errors = process.communicate(timeout=seconds)
    except subprocess.TimeoutExpired:
        # Without waiting: a process that is stuck in the driver may never end.
        process.kill()
        raise Unusable(f"no answer in {seconds} s") from None
    if process.returncode:
        raise Unusable((errors.strip() or f"status {process.returncode}").splitlines()[-1])
    return output.strip()


def find_gpus():
    try:
        facts = read_facts(output_of(python("driver_calls.py", "survey"), 60))
    except Unusable as reason:
        raise Unusable(f"no GPU: {reason}") from None
    if not facts["gpus"]:
        raise Unusable("no GPU: the driver lists no device")
    return facts


def driver_version():
    try:
        query = ("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader")
        return output_of(query, 15).partition("\n")[0]
    except Unusable:
        return None


def find_cupti():
    """The user's choice, a preloaded copy, a wheel's, then a toolkit's."""
    if os.environ.get("GPUWHY_CUPTI"):
        return os.environ["GPUWHY_CUPTI"]
    found = [path for path in os.environ.get("LD_PRELOAD", "").split(":") if "libcupti" in path]
    for folder in sys.path:
        found += sorted(Path(folder).glob("nvidia/*/lib/libcupti.so.*"))
    for prefix in (sys.prefix, os.environ.get("CUDA_HOME"), "/usr/local/cuda"):
        for folder in TOOLKIT_FOLDERS if prefix else ():
            found += sorted(Path(prefix, folder).glob("libcupti.so.*"))
    found += sorted(Path("/usr/lib").glob("*-linux-gnu/libcupti.so.*"))
    return str(found[0]) if found else None


def package_versions():
    packages = importlib.metadata.distributions()
    versions = {str(package.metadata["Name"]).lower(): package.version for package in packages}
    return {name: versions[name] for name in sorted(versions) if name.startswith(PACKAGE_PREFIXES)}


def describe_machine():
    return {
        **find_gpus(),
        "driver_version": driver_version(),
        "cupti": find_cupti(),
        "frameworks": [name for name in FRAMEWORKS if importlib.util.find_spec(name)],
        "packages": package_versions(),
        "python": f"{platform.python_version()} ({sys.executable})",
        "system": platform.platform(),
        "cores": len(os.sched_getaffinity(0)),
    }


def find_binaries(build):
    """Of the bundle and the ordinary build, the newer that is whole and starts on this machine."""
    folders = (build / "gpu-bundle", build)
    whole = [folder for folder in folders if all((folder / name).exists() for name in BINARIES)]
    problem = f"{build} lacks one of {', '.join(BINARIES)}"
    for folder in sorted(whole, key=lambda folder: -(folder / "gpuwhy").stat().st_mtime):
        try:
            version = output_of((folder / "gpuwhy", "--version"), 10)
        except Unusable as reason:
            problem = str(reason)
            continue
        about = folder / "ABOUT"
        return folder, f"{version}, {about.read_text().strip()}" if about.exists() else version
    raise Unusable(f"no usable binaries: {problem}; `make gpu-bundle` builds them")
