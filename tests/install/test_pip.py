"""The wheel, and pip's ways to build it."""

import sys
import zipfile

import pytest
from harness import ROOT, run
from installing import LONG, check_installed, files_in, tools

pytestmark = pytest.mark.frameworks

NO_SUCH_PYTHON = 3


@pytest.fixture
def prefix(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "environment", cwd=tmp_path)
    return tmp_path / "environment"


def pip(prefix, *arguments, cwd=ROOT, **variables):
    command = (sys.executable, "-m", "pip", "--python", prefix / "bin/python", *arguments)
    return run(*command, cwd=cwd, timeout=LONG, **variables)


def test_the_wheel_suits_any_python_and_passes_auditwheel(wheel):
    assert wheel.name.endswith("-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl")
    verdict = " ".join(run(tools("audit") / "auditwheel", "show", wheel, cwd=ROOT).stdout.split())
    assert 'consistent with the following platform tag: "manylinux_2_17_x86_64"' in verdict


def test_the_wheel_asks_for_no_other_package(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        assert b"\nRequires-Dist:" not in archive.read(metadata)


def test_the_wheel_installs_what_the_tarball_holds_and_uninstalls(wheel, release, prefix, tmp_path):
    before = files_in(prefix)
    pip(prefix, "install", "--no-index", wheel)
    added = {file for file in files_in(prefix) - before if ".dist-info/" not in file}
    assert added == files_in(release)
    # Each is in gpuwhy's name, so none can replace or shadow a file of another package.
    assert all("gpuwhy" in file for file in added)
    check_installed(prefix, tmp_path)
    pip(prefix, "uninstall", "--yes", "gpuwhy")
    assert files_in(prefix) == before


def test_the_oldest_python_installs_from_a_checkout(clone, dist, tmp_path):
    oldest = run(ROOT / "scripts/pythons", "3.8", cwd=ROOT, status=None, timeout=LONG)
    assert oldest.returncode in (0, NO_SUCH_PYTHON), oldest.stderr
    prefix = tmp_path / "environment"
    run(oldest.stdout.strip() or sys.executable, "-m", "venv", prefix, cwd=tmp_path)
    run(prefix / "bin/pip", "install", ".", cwd=clone, timeout=LONG)
    assert (prefix / "lib/gpuwhy/libdw.so.1").exists()
    check_installed(prefix, tmp_path)


def test_pip_installs_from_git_with_the_systems_compiler_if_it_gets_no_other(
    clone, prefix, tmp_path
):
    nothing = {"GPUWHY_CACHE": tmp_path / "cache", "GPUWHY_CONDA_CHANNEL": tmp_path.as_uri()}
    pip(prefix, "install", f"git+{clone.as_uri()}", CFLAGS="-O0", **nothing)
    (tags,) = prefix.glob("lib/*/site-packages/gpuwhy-*.dist-info/WHEEL")
    assert "Tag: py3-none-linux_x86_64" in tags.read_text()
    check_installed(prefix, tmp_path)
