import pytest
from harness import PROGRAMS, compile_program, record


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    """The C training loop, by whether its CUDA calls are `hooked` or `bypass` the hooks."""
    folder = tmp_path_factory.mktemp("faults")
    return {
        name: compile_program(PROGRAMS / "faults.c", folder / name, *flags, cuda=True)
        for name, flags in (("hooked", []), ("bypass", ["-DBYPASS"]))
    }


@pytest.fixture(scope="session")
def sleepy(faults, tmp_path_factory):
    """A recording to read, and never to change."""
    return record(faults["hooked"], "sleep", cwd=tmp_path_factory.mktemp("sleepy"), sim=True)


@pytest.fixture(scope="session")
def long_job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long_job")
    return compile_program(PROGRAMS / "long_job.c", folder / "long_job", cuda=True)
