"""Getting the release's compiler: mirrors, and what a user is told when it cannot be had."""

import hashlib
import io
import json
import tarfile

import pytest
from harness import ROOT, run
from installing import download, tools

pytestmark = pytest.mark.frameworks

PACKAGE = "noarch/small-1-0.tar.bz2"


def mirror(folder):
    """Writes a channel with one package, and returns that package's hash."""
    path = folder / "conda-forge" / PACKAGE
    path.parent.mkdir(parents=True)
    with tarfile.open(path, "w:bz2") as archive:
        archive.addfile(tarfile.TarInfo("inside"), io.BytesIO())
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.mark.parametrize("setting", ["custom_channels", "channel_alias", "channels"])
def test_condas_mirror_is_used(setting, tmp_path):
    url = tmp_path.as_uri()
    value = {
        "custom_channels": {"conda-forge": url},
        "channel_alias": url,
        "channels": ["defaults", f"{url}/empty/conda-forge", f"{url}/conda-forge/"],
    }[setting]
    (tmp_path / "rc").write_text(json.dumps({setting: value}))
    variables = {"CONDARC": tmp_path / "rc", "GPUWHY_CONDA_CHANNEL": ""}
    download(mirror(tmp_path), PACKAGE, tmp_path / "unpacked", **variables)
    assert (tmp_path / "unpacked/small-1-0.tar.bz2/inside").exists()


def test_a_package_with_another_hash_is_refused(tmp_path):
    mirror(tmp_path)
    channel = (tmp_path / "conda-forge").as_uri()
    result = download("0" * 64, PACKAGE, tmp_path / "out", status=1, GPUWHY_CONDA_CHANNEL=channel)
    assert "does not match toolchain.lock" in result.stderr


def test_with_no_download_and_no_compiler_both_remedies_are_named(tmp_path):
    builder = (tools("package") / "python", "-B", ROOT / "packaging/release.py", tmp_path / "out")
    nothing = {"GPUWHY_CACHE": tmp_path / "cache", "GPUWHY_CONDA_CHANNEL": tmp_path.as_uri()}
    message = run(*builder, cwd=tmp_path, status=1, CC="false", **nothing).stderr
    assert "apt-get install" in message and "GPUWHY_CONDA_CHANNEL" in message
    assert "Traceback" not in message
