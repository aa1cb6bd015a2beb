import shutil
import tempfile
from pathlib import Path

import pytest
from harness import COMMAND, LIBRARY, ROOT, WITH_SIM, compile_program, run

pytest.register_assert_rewrite("comparing")
PROGRAMS = Path(__file__).resolve().parent / "programs"


@pytest.fixture(scope="session", autouse=True)
def built_simulator():
    """Or the first job to run on it would also print the build, and differ."""
    run(WITH_SIM, "true", cwd=ROOT, timeout=1200)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a program of this folder, once."""
    folder = tmp_path_factory.mktemp("safety")

    def build(name, *flags, **options):
        output = folder / name
        if not output.exists():
            compile_program(PROGRAMS / f"{name}.c", output, *flags, **options)
        return output

    return build


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """For PYTHONPATH: an empty `torch`, whose import makes gpuwhy announce itself."""
    folder = tmp_path_factory.mktemp("packages")
    (folder / "torch").mkdir()
    (folder / "torch/__init__.py").touch()
    return folder


@pytest.fixture
def public_folder():
    """A folder that any user can reach and write to, with a copy of gpuwhy in it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        for file in (LIBRARY, COMMAND):
            Path(shutil.copy(file, name)).chmod(0o755)
        yield Path(name)
