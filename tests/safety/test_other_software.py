"""gpuwhy beside other preloads, other profilers, other users and its own commands."""

import json
import os
import socket
import subprocess
import uuid

import pytest
from comparing import (
    AS_NOBODY,
    BOTH_WAYS,
    ORDERS,
    PROGRAMS,
    compare,
    hear,
    launcher,
    need,
    python,
    started,
    tell,
    with_library,
    writers,
)
from harness import COMMAND, LIBRARY, compile_program, environment, run


@BOTH_WAYS
@pytest.mark.parametrize("order", ORDERS)
def test_another_preload_hooks_the_same_function(build, order, how, tmp_path):
    job = python("open('mark', 'w').write('x'); print(open('mark').read())")
    library = build("interposer", "-shared", "-fPIC")
    recording = compare(*with_library(library, order), *job, how=how, cwd=tmp_path)
    assert recording.job.stdout == "xx\n" and writers(recording)


@BOTH_WAYS
def test_a_library_that_binds_deeply_bypasses_the_hooks_but_not_cupti(how, tmp_path):
    flags = ("-shared", "-fPIC")
    library = compile_program(PROGRAMS / "launching.c", tmp_path / "deep.so", *flags, cuda=True)
    code = f"import ctypes, os; ctypes.CDLL('{library}', os.RTLD_DEEPBIND).launch(); print(1)"
    report = compare(*python(code), how=how, cwd=tmp_path, sim=True).report()
    assert [device["kernels"] for device in report["devices"]] == [1]


@BOTH_WAYS
@pytest.mark.parametrize(
    "setting",
    [
        "CUDA_INJECTION64_PATH=none",
        "NSYS_PROFILING_SESSION_ID=1",
        "NV_NSIGHT_INJECTION_TRANSPORT_TYPE=uds",
    ],
)
def test_cupti_is_left_alone_when_it_is_switched_off_or_spoken_for(build, setting, how, tmp_path):
    name, value = setting.split("=")
    job = ("sh", "-c", f'echo ${name}; exec "$0" launch', build("launching", cuda=True))
    recording = compare(*job, how=how, cwd=tmp_path, sim=True, **{name: value})
    assert recording.report()["capture"]["device_times"] != "measured"
    assert any(piece["name"] == "cudaLaunchKernel" for piece in recording.slices())


def test_cupti_is_never_refused_a_buffer(build, tmp_path):
    """The simulated one aborts, as real ones may. A kernel is either counted or said to be lost."""
    recording = compare(build("launching", cuda=True), "crowd", how="run", cwd=tmp_path, sim=True)
    report = recording.report()
    assert 0 < report["devices"][0]["kernels"] <= 600 and report["capture"]["lost_events"] > 0


@BOTH_WAYS
def test_a_job_can_report_on_itself(how, tmp_path):
    """It keeps the collector alive, so the report must not wait for that to end."""
    code = f"import subprocess; subprocess.run(['{COMMAND}', 'report', '--json', 'recording'])"
    capture = json.loads(run(*launcher(how), *python(code), cwd=tmp_path).stdout)["capture"]
    assert capture["events"] and not capture["complete"]


def test_a_collector_whose_starter_died_first_ends(tmp_path):
    with socket.socket(socket.AF_UNIX) as listener:
        name = f"gpuwhy-{uuid.uuid4().hex}"
        listener.bind(f"\0{name}")
        listener.listen()
        listener.setblocking(False)
        command = ("sh", "-c", 'exec "$0" collect 3<&0', COMMAND)
        variables = environment(GPUWHY_SESSION=name)
        status = subprocess.call(command, cwd=tmp_path, env=variables, stdin=listener, timeout=120)
    assert status == 0 and not list(tmp_path.iterdir())


STRANGER = """if True:
    import os, socket
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("\\0" + os.environ["NAME"])
    listener.listen()
    input("ready\\n")
    print(listener.accept()[0].recv(1), flush=True)
"""


def test_another_users_socket_is_sent_nothing(public_folder, tmp_path):
    need(*AS_NOBODY, "/usr/bin/python3", "-c", "", reason="cannot run Python as another user")
    name = f"gpuwhy-{os.geteuid()}-{uuid.uuid4().hex}"
    with started(
        *AS_NOBODY, "/usr/bin/python3", "-c", STRANGER, cwd=public_folder, NAME=name
    ) as other:
        job = run(*python("print(1)"), cwd=tmp_path, LD_PRELOAD=LIBRARY, GPUWHY_SESSION=name)
        tell(other)
        assert (hear(other), job.stdout, job.stderr) == ("b''", "1\n", "")
