"""One release, built once for all the tests here."""

import pytest
from harness import ROOT, run
from installing import make, tools


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """By way of the source distribution and of git, so that it lacks whatever either leaves out."""
    folder = tmp_path_factory.mktemp("source")
    builder = (tools("package") / "python", "-B", "-m", "hatchling", "build")
    run(*builder, "--target", "sdist", "--directory", folder, cwd=ROOT)
    origin = folder / "origin"
    origin.mkdir()
    run("tar", "--strip-components=1", "-xf", *folder.glob("*.tar.gz"), cwd=origin)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (("init",), ("add", "."), ("commit", "-m", "All"), ("clone", ".", "../clone")):
        run(*git, *step, cwd=origin, GIT_CONFIG_GLOBAL="/dev/null")
    return folder / "clone"


@pytest.fixture(scope="session")
def dist(clone):
    # As an active conda environment's, these must not reach the build.
    make("dist", cwd=clone, CC="false", CFLAGS="-march=native", LDFLAGS="-Wl,-rpath,/nowhere")
    return clone / "dist"


@pytest.fixture(scope="session")
def wheel(dist):
    (wheel,) = dist.glob("*.whl")
    return wheel


@pytest.fixture(scope="session")
def release(dist, tmp_path_factory):
    """The tarball, unpacked."""
    folder = tmp_path_factory.mktemp("release")
    (tarball,) = dist.glob("*.tar.gz")
    run("tar", "--strip-components=1", "-xf", tarball, cwd=folder)
    return folder
