"""What the tests of each way to install share."""

import json
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, WITH_SIM, marked_line, run

DEMO = ROOT / "examples/demo.c"
INSTALLED = {"bin/gpuwhy", "lib/libgpuwhy.so", "share/man/man1/gpuwhy.1"}
LONG = 1800  # seconds, for whatever downloads or compiles
OWN_MOUNTS = ("unshare", "--user", "--map-root-user", "--mount")


def need_own_mounts():
    probe = (*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", "/mnt")
    if not shutil.which("unshare") or run(*probe, cwd=ROOT, status=None).returncode:
        pytest.skip("cannot mount in a user namespace")


def make(*arguments, cwd=ROOT, **variables):
    return run("make", "-s", *arguments, cwd=cwd, timeout=LONG, MAKEFLAGS="", **variables)


def tools(group):
    return Path(run(ROOT / "scripts/python-tools", group, cwd=ROOT, timeout=LONG).stdout.strip())


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def check_demo_report(text):
    """The line is only known if the library could unwind and the command could read DWARF."""
    report = json.loads(text)
    assert report["capture"]["device_times"] == "measured"
    assert report["devices"][0]["kernels"] > 0
    sites = [finding["site"] for finding in report["findings"] if finding["cause"] == "logging"]
    assert marked_line(DEMO, "planted") in [site["line"] for site in sites if site]


def check_installed(prefix, cwd):
    """Records and reports with nothing of gpuwhy's but what is under `prefix`."""
    command = prefix / "bin/gpuwhy"
    library = run(command, "library-path", cwd=cwd).stdout.strip()
    assert Path(library) == prefix.resolve() / "lib/libgpuwhy.so"
    make(BUILD.relative_to(ROOT) / "demo")
    run(WITH_SIM, BUILD / "demo", cwd=cwd, LD_PRELOAD=library)
    check_demo_report(run(command, "report", "--json", cwd=cwd).stdout)
    assert files_in(prefix) >= INSTALLED


def packaging_python(*arguments, **options):
    python = (tools("package") / "python", "-B")
    return run(*python, *arguments, cwd=ROOT / "packaging", timeout=LONG, **options)


def download(sha256, path, folder, **options):
    return packaging_python("download.py", folder, sha256, path, **options)
