"""What goes wrong around a job costs the recording, never the job."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess

import pytest
from comparing import (
    AS_NOBODY,
    BOTH_WAYS,
    PROGRAMS,
    PYTHON,
    collector_in,
    compare,
    hear,
    launcher,
    need,
    own_stderr,
    processes_in,
    python,
    started,
    stop,
    tell,
    writers,
)
from harness import COMMAND, LIBRARY, WITH_SIM, Recording, environment, eventually, run

TRAINER = (*PYTHON, PROGRAMS / "trainer.py")
OWN_MOUNTS = ("unshare", "--user", "--map-root-user", "--mount")
AS_INIT = ("unshare", "--user", "--map-root-user", "--pid", "--fork")
TRAINED = 7
F_SETPIPE_SZ = 1031


@pytest.fixture
def train(how, packages, tmp_path):
    def train(*arguments, inside=(), **options):
        command = (*inside, *TRAINER, *arguments)
        return compare(
            *command, how=how, cwd=tmp_path, status=TRAINED, PYTHONPATH=packages, **options
        )

    return train


def pids(recording):
    return {pid for pid, _ in writers(recording)}


@BOTH_WAYS
def test_the_trainer_and_its_two_children_are_recorded(train):
    assert len(pids(train())) == 3


def on_small_disk(preparation):
    """The words that mount one on ./recording, and list it in ./disk when the job has ended."""
    need(*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", "/mnt", reason="cannot mount a tmpfs")
    script = f"mkdir recording; mount -t tmpfs -o size=64k none recording; {preparation}\n"
    script += '"$@"; status=$?; du -ab recording >disk; exit $status'
    return (*OWN_MOUNTS, "sh", "-c", script, "sh")


@BOTH_WAYS
def test_a_folder_that_is_full_from_the_start(train, how, tmp_path):
    recording = train(outside=on_small_disk("fallocate -l 64k recording/filler"))
    assert "/unwritten-" in (tmp_path / how / "disk").read_text()
    assert how == "preload" or "No space left" in recording.job.stderr


@BOTH_WAYS
def test_a_folder_that_fills_up(train, how, tmp_path):
    train("--busy", outside=on_small_disk("fallocate -l 60k recording/filler"))
    sizes = dict(line.split()[::-1] for line in (tmp_path / how / "disk").read_text().splitlines())
    assert 0 < sum(int(size) for name, size in sizes.items() if name.endswith(".gpuwhy")) <= 4096


@BOTH_WAYS
def test_a_read_only_folder(train):
    recording = train(outside=on_small_disk("mount -o remount,ro recording"))
    assert recording.job.stderr.count("gpuwhy: ") == 1
    assert "Read-only file system" in recording.job.stderr


@BOTH_WAYS
@pytest.mark.parametrize("damage", ["deleted", "truncated"])
def test_a_recording_that_is_destroyed_midway(damage, how, packages, tmp_path):
    with started(*launcher(how), *TRAINER, "--pause", cwd=tmp_path, PYTHONPATH=packages) as job:
        files = eventually(lambda: list(tmp_path.glob("recording/*/*.gpuwhy")))
        if damage == "deleted":
            shutil.rmtree(tmp_path / "recording")
        else:
            os.truncate(files[0], 0)
        expect_a_normal_end(job, packages, tmp_path)


def expect_a_normal_end(job, packages, folder):
    """Lets a paused trainer go on, to the end of its pipes. Returns its stderr."""
    stdout, stderr = (text.decode() for text in job.communicate(b"\n", timeout=60))
    plain = run(*TRAINER, cwd=folder, status=TRAINED, PYTHONPATH=packages)
    assert (job.returncode, stdout, own_stderr(stderr)) == (TRAINED, plain.stdout, plain.stderr)
    return stderr


@BOTH_WAYS
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_a_collector_that_is_killed_or_stopped(fate, how, packages, tmp_path):
    command = (*launcher(how), *TRAINER, "--pause")
    with started(*command, cwd=tmp_path, PYTHONPATH=packages) as job:
        eventually(lambda: writers(Recording(tmp_path / "recording", None)))
        os.kill(collector_in(tmp_path), fate)
        stderr = expect_a_normal_end(job, packages, tmp_path)
    if (how, fate) == ("run", signal.SIGKILL):
        assert stderr.count("the collector has died") == 1


def test_a_stopped_collector_keeps_no_pipe_of_the_job_open(packages, tmp_path):
    """The announcement passes it the job's stderr, which would wait in its socket."""
    job = python("input('ready\\n'); import torch; print('done')")
    with started(*launcher("preload"), *job, cwd=tmp_path, PYTHONPATH=packages) as job:
        stop(collector_in(tmp_path))
        assert job.communicate(b"\n", timeout=60)[0] == b"done\n" and job.returncode == 0


def unprivileged(folder, how):
    """The words that run a command under gpuwhy as a user with no privileges."""
    words = launcher(how, library=folder / LIBRARY.name, command=folder / COMMAND.name)
    if os.geteuid():
        return words
    need(*AS_NOBODY, "true", reason="cannot change user")
    return (*AS_NOBODY, *words)


def public_python(folder):
    """The running interpreter may be in root's home."""
    interpreter = "/usr/bin/python3" if os.geteuid() == 0 else PYTHON[0]
    need(interpreter, "-c", "", reason="no Python that every user can run")
    return (interpreter, *PYTHON[1:], shutil.copy(PROGRAMS / "trainer.py", folder))


@BOTH_WAYS
def test_an_unprivileged_job(how, packages, public_folder):
    shutil.copytree(packages / "torch", public_folder / "torch")
    command = public_python(public_folder)
    plain, job = (
        run(*unprivileged(public_folder, way), *command, cwd=public_folder, status=TRAINED)
        for way in (None, how)
    )
    assert (job.stdout, own_stderr(job.stderr)) == (plain.stdout, plain.stderr)
    assert len(pids(Recording(public_folder / "recording", job))) == 3


@BOTH_WAYS
def test_a_job_whose_memory_may_not_be_read(how, packages, tmp_path):
    powerless = () if os.geteuid() else ("setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-all")
    need(*powerless, "true", reason="cannot give up CAP_SYS_PTRACE")
    command = (WITH_SIM, *powerless, *launcher(how), *TRAINER, "--private", "--pause")
    recording = Recording(tmp_path / "recording", None)
    with started(*command, cwd=tmp_path, PYTHONPATH=packages) as job:
        eventually(lambda: "memory could not be read" in " ".join(recording.text().split()))
        expect_a_normal_end(job, packages, tmp_path)
    assert len(pids(recording)) == 3


@BOTH_WAYS
def test_a_limit_on_processes(how, packages, public_folder):
    """It holds for root only once root is someone else."""
    shutil.copytree(packages / "torch", public_folder / "torch")
    interpreter = public_python(public_folder)[:-1]
    words = unprivileged(public_folder, how)
    change_user = len(AS_NOBODY) if words[0] == AS_NOBODY[0] else 0
    limited = (*words[:change_user], "prlimit", "--nproc=1", *words[change_user:])
    job = run(*limited, *interpreter, "-c", "import torch; print(1)", cwd=public_folder)
    assert (job.stdout, own_stderr(job.stderr)) == ("1\n", "")
    assert job.stderr.startswith("gpuwhy: not recording")


def test_a_stopped_collector_leaves_the_job_able_to_pass_descriptors(public_folder):
    """Those waiting in its socket count against the user's limit. DataLoader workers pass them."""
    code = """if True:
        import os, socket
        input("ready\\n")
        for _ in range(80):
            if not os.fork():
                os._exit(os.write(1, b""))
            os.wait()
        left, right = socket.socketpair()
        print(left.sendmsg([b"x"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, bytes(4))]))
    """
    command = (*unprivileged(public_folder, "run"), *public_python(public_folder)[:-1], "-c", code)
    with started("prlimit", "--nofile=60", *command, cwd=public_folder) as job:
        stop(collector_in(public_folder))
        assert job.communicate(b"\n", timeout=60)[0] == b"1\n"


@BOTH_WAYS
def test_a_job_that_gives_up_root(train):
    if os.geteuid():
        pytest.skip("only root can change user")
    need(*AS_NOBODY, "true", reason="cannot change user")
    assert pids(train("--drop-root"))


@BOTH_WAYS
@pytest.mark.parametrize(
    ("limit", "recorded"),
    [
        ("--nofile=24", True),
        ("--nofile=8", False),
        ("--fsize=30000000", True),
        ("--fsize=1000", False),
        ("--as=1000000000", True),
        ("--as=40000000", False),
        ("--data=30000000", True),
        ("--stack=262144", True),
        ("--memlock=0", True),
        ("--sigpending=0", True),
    ],
)
def test_a_low_limit(limit, recorded, train):
    recording = train(outside=("prlimit", limit))
    assert not recorded or len(pids(recording)) == 3


@BOTH_WAYS
@pytest.mark.parametrize("call", ["setrlimit(", "prlimit(0, "])
def test_a_job_that_limits_its_own_address_space(call, how, tmp_path):
    """What it then maps may lie where rings did, and must survive a child's getting new ones."""
    code = f"""if True:
        import os, resource, threading
        resource.{call}resource.RLIMIT_AS, (250 << 20, 250 << 20))
        data = b"x" * (100 << 20)
        threading.stack_size(1 << 17)
        def mark():
            open("mark", "a").write("x")
            all_alive.wait()
        def work():
            threads = [threading.Thread(target=mark) for _ in range(20)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
            print(data.count(b"x"), flush=True)
        all_alive = threading.Barrier(20)
        work()
        if os.fork():
            print(os.wait()[1])
        else:
            work()
    """
    assert len(pids(compare(*python(code), how=how, cwd=tmp_path, MALLOC_ARENA_MAX=1))) == 2


@BOTH_WAYS
def test_a_forked_child_has_all_of_its_data_limit(how, tmp_path):
    code = """if True:
        import os
        open("mark", "w").write("x")
        if not os.fork():
            os._exit(len(bytes(200 << 20)) >> 20)
        print(os.wait()[1] >> 8)
    """
    limit = ("prlimit", "--data=400000000")
    assert writers(compare(*python(code), how=how, cwd=tmp_path, outside=limit))


@BOTH_WAYS
def test_system_calls_that_old_containers_deny(build, train):
    denying = (build("denying"), "process_vm_readv,pidfd_open,close_range")
    need(*denying, "true", reason="cannot filter system calls")
    assert len(pids(train(outside=denying))) == 3


@BOTH_WAYS
@pytest.mark.parametrize("call", ["memfd_create", "socket"])
def test_a_denied_system_call_that_recording_needs(build, call, train):
    need(build("denying"), call, "true", reason="cannot filter system calls")
    assert train(outside=(build("denying"), call)).job.stderr.count("gpuwhy: not recording") == 1


@BOTH_WAYS
def test_the_jobs_shared_memory_folder_is_not_needed(train):
    """Containers have little of it, and DataLoader workers want it all."""
    mount = "mount -t tmpfs -o ro none /dev/shm"
    need(*OWN_MOUNTS, *mount.split(), reason="cannot mount a tmpfs")
    assert len(pids(train(outside=(*OWN_MOUNTS, "sh", "-c", f'{mount}; exec "$@"', "sh")))) == 3


FATAL_SIGNALS = """if True:
    import signal
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    import torch
    print(signal.sigpending())
"""


@pytest.mark.parametrize("kind", ["file at its limit", "closed pipe", "full pipe", "shut socket"])
def test_a_complaint_to_a_stderr_that_cannot_take_it(kind, packages, tmp_path):
    with open(tmp_path / "log", "w") as file:
        left, right = socket.socketpair()
        right.shutdown(socket.SHUT_RD)
        source, sink = os.pipe()
        if kind == "closed pipe":
            os.dup2(file.fileno(), source)
        if kind == "full pipe":
            os.write(sink, bytes(fcntl.fcntl(sink, F_SETPIPE_SZ, 4096)))
        job = subprocess.run(
            ("prlimit", "--fsize=0", "env", f"LD_PRELOAD={LIBRARY}", *python(FATAL_SIGNALS)),
            cwd=tmp_path,
            env=environment(PYTHONPATH=packages),
            stdout=subprocess.PIPE,
            stderr={"file at its limit": file, "shut socket": left}.get(kind, sink),
            timeout=60,
        )
    for fd in (source, sink, left.detach(), right.detach()):
        os.close(fd)
    assert (job.returncode, job.stdout) == (0, b"set()\n")


def test_a_job_that_cannot_be_recorded_starts_no_collector(tmp_path):
    job = ("prlimit", "--fsize=0", *launcher("preload"), *python("input('ready\\n')"))
    with started(*job, cwd=tmp_path) as job:
        assert list(processes_in(tmp_path)) == [job.pid]


@BOTH_WAYS
@pytest.mark.parametrize("proc", [(), ("--mount-proc",)], ids=["outer-proc", "own-proc"])
@pytest.mark.parametrize("ending", [(), ("--abrupt",)], ids=["exit", "_exit"])
def test_as_the_first_process_of_a_container(train, proc, ending):
    """Its exit kills every other process there, the collector included."""
    need(*AS_INIT, *proc, "true", reason="cannot make a PID namespace")
    recording = train(*ending, outside=(*AS_INIT, *proc))
    assert len(pids(recording)) == 3 and recording.report()["capture"]["complete"]


@BOTH_WAYS
def test_under_a_shell_that_is_the_first_process(train):
    need(*AS_INIT, "--mount-proc", "true", reason="cannot make a PID namespace")
    shell = ("sh", "-c", '"$@"; status=$?; wait; exit $status', "sh")
    assert len(pids(train(inside=shell, outside=(*AS_INIT, "--mount-proc")))) == 3


def test_the_collector_does_not_become_the_first_process_of_the_jobs_namespace(packages, tmp_path):
    """Here the job's first child is. When that ends, the job can fork no more."""
    unforked = AS_INIT[:-1]
    need(*unforked, "true", reason="cannot make a PID namespace")
    code = "import os, torch; os._exit(os.wait()[1]) if os.fork() else print(os.getpid())"
    compare(*python(code), how="preload", cwd=tmp_path, outside=unforked, PYTHONPATH=packages)


COMMANDS = """
    printf 'b\\na\\n' >list; sort list | tr a-z A-Z | sed s/A/Z/ | awk '{ print NR, $0 }'
    tar cf - list | gzip | gunzip | tar tf -; find . -type f | xargs wc -l
    cp list copy; cmp list copy
    exec 3<list; read -r line <&3; echo "$line" "$(ls /proc/self/fd | xargs)"; exec 3<&-
    trap 'echo trapped' USR1; kill -USR1 $$; (exit 5); echo $?; sleep 0.01 & wait; echo $?
    yes | head -1; cat missing; timeout 0.01 sleep 60; echo $?; rm list copy
    grep -E '^(Sig(Blk|Ign|Cgt)|Threads)' /proc/self/status
"""


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("output", ["", "recording"], ids=["default", "named"])
def test_shells_and_ordinary_commands_leave_nothing(shell, output, tmp_path):
    plain = run(shell, "-c", COMMANDS, cwd=tmp_path)
    variables = {"LD_PRELOAD": LIBRARY, "GPUWHY_OUTPUT": output}
    job = run(shell, "-c", COMMANDS, cwd=tmp_path, **variables)
    assert (job.stdout, job.stderr) == (plain.stdout, plain.stderr)
    assert (processes_in(tmp_path), list(tmp_path.iterdir())) == ({}, [])


def test_a_python_command_leaves_nothing_either(tmp_path):
    with started(*python("input('ready\\n'); print(1)"), cwd=tmp_path, LD_PRELOAD=LIBRARY) as job:
        collector_in(tmp_path)
        tell(job)
        assert (hear(job), job.stderr.read(), job.wait()) == ("1", b"", 0)
        eventually(lambda: not processes_in(tmp_path))
    assert list(tmp_path.iterdir()) == []


@BOTH_WAYS
def test_a_descriptor_that_the_job_closes_is_closed(how, tmp_path):
    """As when a daemon closes a pipe to say that it is ready, or releases a lock."""
    code = "import os; print('ready', flush=True); os.close(1); os.close(7); input()"
    with_seven = ("sh", "-c", 'exec "$@" 7>&1', "sh")
    with started(*with_seven, *launcher(how), *python(code), cwd=tmp_path) as job:
        assert hear(job) == "" and job.poll() is None
        tell(job)
        assert job.wait(60) == 0


@BOTH_WAYS
def test_closed_standard_streams_stay_closed(how, packages, tmp_path):
    code = "import os, torch; fds = [os.open('mark', os.O_WRONLY | os.O_CREAT) for _ in range(3)]; "
    code += "os.write(fds[0], str(fds).encode())"
    closing = ("sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh")
    job = run(*closing, *launcher(how), *python(code), cwd=tmp_path, PYTHONPATH=packages)
    recording = Recording(tmp_path / "recording", job)
    assert (tmp_path / "mark").read_text() == "[0, 1, 2]"
    assert writers(recording) and recording.report()["capture"]["complete"]


@BOTH_WAYS
def test_a_file_that_takes_the_number_of_stderr_gets_no_notice(how, packages, tmp_path):
    code = "import os; os.close(2); file = open('mark', 'w'); import torch; "
    code += "print(file.fileno(), file.write('x'))"
    assert writers(compare(*python(code), how=how, cwd=tmp_path, PYTHONPATH=packages))
    assert (tmp_path / how / "mark").read_text() == "x"
