"""`make dist`: what its files ask of the system, and that they run on a bare, old glibc."""

import json
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run
from installing import (
    OWN_MOUNTS,
    check_demo_report,
    check_installed,
    download,
    make,
    need_own_mounts,
    packaging_python,
)
from timeline import training
from trace_files import kineto

pytestmark = pytest.mark.frameworks

GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"}
GLIBC |= {"ld-linux-x86-64.so.2"}
SYSROOT = "x86_64-conda-linux-gnu/sysroot"
GLIBC_2_28 = (
    "c47299fe37aebb0fcf674b3be588e67e4afb86225be4b0d452c7eb75c086b851",
    "noarch/sysroot_linux-64-2.28-h4ee821c_9.conda",
)


def binaries(release):
    return [release / "bin/gpuwhy", release / "lib/libgpuwhy.so", *release.glob("lib/gpuwhy/*")]


def readelf(option, binary):
    return run("readelf", "-W", option, binary, cwd=ROOT, LC_ALL="C").stdout


def dynamic(binary, tags):
    return set(re.findall(rf"\((?:{tags})\).*\[(.*)\]", readelf("-d", binary)))


def test_it_works_wherever_it_is_put(release, tmp_path):
    check_installed(shutil.copytree(release, tmp_path / "moved"), tmp_path)


def test_no_symbol_is_newer_than_glibc_2_17(release):
    for binary in binaries(release):
        versions = re.findall(r"Name: GLIBC_(\S+) +Flags", readelf("-V", binary))
        assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 17), binary


def test_it_needs_only_glibc_and_itself(release):
    bundled = {library.name for library in release.glob("lib/gpuwhy/*")}
    for binary in binaries(release):
        is_for_the_job = binary.name.startswith("libgpuwhy")
        assert dynamic(binary, "NEEDED") <= (GLIBC if is_for_the_job else GLIBC | bundled), binary
        for search_path in dynamic(binary, "RPATH|RUNPATH"):
            assert all(folder.startswith("$ORIGIN") for folder in search_path.split(":")), binary


def test_an_environments_libraries_do_not_replace_the_commands(release, tmp_path):
    for library in release.glob("lib/gpuwhy/*"):
        (tmp_path / library.name).write_text("not a library")
    run(release / "bin/gpuwhy", "--version", cwd=tmp_path, LD_LIBRARY_PATH=tmp_path)


def test_each_bundled_library_has_a_notice(release):
    notices = (release / "share/doc/gpuwhy/NOTICES").read_text(encoding="utf-8")
    for library in release.glob("lib/gpuwhy/*"):
        (notice,) = (part for part in notices.split("=" * 79) if library.name in part)
        assert "Licence: " in notice
        assert "copyright" in notice.lower() or "public domain" in notice


@pytest.fixture(scope="module")
def toolchain(dist):
    code = "import toolchain; print(toolchain.provide(None))"
    return Path(packaging_python("-c", code).stdout.strip())


@pytest.fixture(scope="module")
def old_programs(toolchain, tmp_path_factory):
    """The simulated GPU, the demo and a program that probes libc, all built for glibc 2.17."""
    folder = tmp_path_factory.mktemp("programs")
    compiler = toolchain / "bin/x86_64-conda-linux-gnu-gcc"
    wanted = [f"{folder}/{name}" for name in ("sim/libcuda.so.1", "sim/libcupti.so.13", "demo")]
    flags = "SIM_CFLAGS=-std=c11 -D_GNU_SOURCE -fPIC -include packaging/old_glibc.h"
    make("-j2", f"BUILD={folder}", f"CC={compiler} -static-libgcc", flags, *wanted)
    source = Path(__file__).with_name("programs") / "probe_new_functions.c"
    run(compiler, "-D_GNU_SOURCE", source, "-o", "probe", "-pthread", "-ldl", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def glibc_2_28():
    cache = Path(run(ROOT / "scripts/cache-dir", cwd=ROOT).stdout.strip())
    kept = cache / "glibc-2.28"
    if not kept.exists():
        unpacked = cache / "download.glibc-2.28"
        shutil.rmtree(unpacked, ignore_errors=True)
        download(*GLIBC_2_28, unpacked)
        (libraries,) = unpacked.glob(f"*/{SYSROOT}/lib64")
        (unpacked / "kept").mkdir()
        for name in GLIBC:
            shutil.copy(libraries / name, unpacked / "kept")
        (unpacked / "kept").rename(kept)
        shutil.rmtree(unpacked)
    return kept


@pytest.fixture(params=["2.17", "2.28"])
def on_old_glibc(request, release, toolchain, old_programs, tmp_path):
    """Runs a command in /work of a system that has nothing but glibc, /gpuwhy and /programs."""
    need_own_mounts()
    is_oldest = request.param == "2.17"
    glibc = toolchain / SYSROOT / "lib64" if is_oldest else request.getfixturevalue("glibc_2_28")
    for folder in ("lib64", "work", "tmp", "proc", "dev"):
        (tmp_path / folder).mkdir()
    for name in GLIBC:
        shutil.copy(glibc / name, tmp_path / "lib64")
    shutil.copytree(release, tmp_path / "gpuwhy")
    shutil.copytree(old_programs, tmp_path / "programs")
    enter = "mount --rbind /proc proc; mount --rbind /dev dev; exec unshare --root . --wd /work "
    variables = {"LD_LIBRARY_PATH": "/programs/sim", "TMPDIR": "/tmp"}

    def inside(*command):
        script = ("sh", "-ec", enter + '"$@"', "sh")
        return run(*OWN_MOUNTS, *script, *command, cwd=tmp_path, **variables)

    assert f"version {request.param}" in inside("/lib64/libc.so.6").stdout
    return inside


def test_a_job_is_recorded_and_explained_on_an_old_glibc(on_old_glibc, tmp_path):
    on_old_glibc("/gpuwhy/bin/gpuwhy", "run", "--", "/programs/demo")
    check_demo_report(on_old_glibc("/gpuwhy/bin/gpuwhy", "report", "--json").stdout)
    on_old_glibc("/gpuwhy/bin/gpuwhy", "report", "--lang", "zh", "--html", "page.html")
    assert "日志" in (tmp_path / "work/page.html").read_text(encoding="utf-8")


def test_a_trace_is_explained_on_an_old_glibc(on_old_glibc, tmp_path):
    (tmp_path / "work/trace.json").write_bytes(kineto(training()))
    report = on_old_glibc("/gpuwhy/bin/gpuwhy", "report", "--json", "trace.json").stdout
    assert json.loads(report)["findings"][0]["cause"] == "data_loading"


def test_hooks_that_an_old_glibc_lacks_work_for_a_job_that_finds_them(on_old_glibc):
    result = on_old_glibc("/gpuwhy/bin/gpuwhy", "run", "-o", "out", "--", "/programs/probe")
    assert result.stdout == "all work\n"
