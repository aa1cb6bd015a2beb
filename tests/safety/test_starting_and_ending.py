"""A job starts and ends as it would without gpuwhy."""

import pytest
from comparing import BOTH_WAYS, PROGRAMS, compare, launcher, python, started, status_field, writers
from harness import BUILD, compile_program, eventually


@BOTH_WAYS
@pytest.mark.parametrize("last", ["main", "linger"])
def test_a_process_ends_when_its_own_threads_have(build, tmp_path, how, last):
    recording = compare(build("ending", cuda=True), last, how=how, cwd=tmp_path, sim=True)
    assert recording.job.stdout.endswith("exit handler\n")
    assert len(writers(recording)) == (2 if last == "linger" else 1)


@BOTH_WAYS
@pytest.mark.parametrize("options", [{}, {"ASAN_OPTIONS": "detect_leaks=0"}])
def test_a_program_built_with_address_sanitizer(tmp_path, how, options):
    program = compile_program(
        PROGRAMS / "launching.c", tmp_path / "job", "-fsanitize=address", cuda=True
    )
    recording = compare(
        program, "launch", how=how, cwd=tmp_path, LD_LIBRARY_PATH=BUILD / "sim", **options
    )
    assert recording.report()["devices"][0]["kernels"] == 1


@pytest.mark.parametrize("prelude", ["pass", "os.setsid()"])
def test_killing_the_process_that_the_caller_started_kills_the_job(tmp_path, prelude):
    code = f"import os, time; {prelude}; print('ready', os.getpid(), sep='\\n', flush=True)"
    code += "; time.sleep(600)"
    with started(*launcher("run"), *python(code), cwd=tmp_path) as wrapper:
        job = int(wrapper.stdout.readline())
        wrapper.kill()
        eventually(lambda: status_field(job, "State") in (None, "Z"))


def test_a_signal_that_the_job_sends_to_its_parent_reaches_the_caller(tmp_path):
    script = 'trap "echo told" USR1; "$@"; echo ended'
    job = python("import os, signal, time; os.kill(os.getppid(), signal.SIGUSR1); time.sleep(1)")
    recording = compare(*job, how="run", cwd=tmp_path, outside=("sh", "-c", script, "sh"))
    assert recording.job.stdout == "told\nended\n"
