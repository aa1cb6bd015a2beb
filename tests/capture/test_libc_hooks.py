"""Every libc hook passes its call through untouched, and records it against the right target."""

import signal
import sys

import pytest
from capturing import PROGRAMS, at_marker, call_count, exported_names
from harness import compile_program, record, run

SOURCE = PROGRAMS / "libc_calls.c"

# For each scenario: its target, and the functions that it calls by the bytes that each call moves.
FAMILIES = {
    "opens": (
        "data",
        {
            0: "open open64 openat openat64 creat creat64 __open_2 __open64_2 __openat_2 "
            "__openat64_2 fopen fopen64 freopen freopen64 close fclose"
        },
    ),
    "files": (
        "data",
        {
            3: "write writev sendfile sendfile64 pwrite pwrite64 pwritev pwritev64 pwritev2 "
            "pwritev64v2 read __read_chk readv pread pread64 __pread_chk __pread64_chk preadv "
            "preadv64 preadv2 preadv64v2",
            0: "fsync fdatasync",
        },
    ),
    "printing": (
        "pipe",
        {
            3: "printf __printf_chk fprintf __fprintf_chk dprintf __dprintf_chk vprintf vfprintf "
            "__vprintf_chk __vfprintf_chk vdprintf __vdprintf_chk fwrite fwrite_unlocked fputs "
            "fputs_unlocked puts",
            1: "fputc putc putchar",
            0: "fflush fflush_unlocked",
        },
    ),
    "scanning": (
        "data",
        {
            3: "fread fread_unlocked __fread_chk __fread_unlocked_chk fgets fgets_unlocked "
            "__fgets_chk __fgets_unlocked_chk getline getdelim __getdelim",
            1: "fgetc getc",
            0: "fscanf vfscanf __isoc99_fscanf __isoc99_vfscanf",
        },
    ),
    "sockets": (
        "socket",
        {
            3: "send sendto sendmsg recv __recv_chk recvfrom __recvfrom_chk recvmsg",
            0: "connect accept accept4",
        },
    ),
    "polling": ("pipe", {0: "poll __poll_chk ppoll __ppoll_chk select pselect pclose"}),
    "waits": (
        None,
        {
            0: "sleep usleep nanosleep clock_nanosleep epoll_wait epoll_pwait sem_wait waitpid "
            "sem_timedwait sem_clockwait pthread_cond_wait pthread_cond_timedwait pthread_join "
            "pthread_cond_clockwait pthread_cond_signal pthread_cond_broadcast"
        },
    ),
}
UNTIMED = "dup dup2 dup3 pipe pipe2 close_range closefrom closedir _exit _Exit"
UNTIMED += " setrlimit setrlimit64 prlimit prlimit64 setenv unsetenv putenv clearenv"
UNTIMED += " dlsym pthread_create __asan_default_options"
UNTIMED += " execv execve execvp execvpe posix_spawn posix_spawnp system"
OTHERWISE_RECORDED = "socketpair sem_post __isoc23_fscanf __isoc23_vfscanf"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("libc") / "libc_calls"
    return compile_program(SOURCE, output, "-O0", "-fno-builtin", "-U_FORTIFY_SOURCE")


def test_no_hook_is_left_out_here():
    listed = " ".join(names for _, family in FAMILIES.values() for names in family.values())
    hooks = {name for name in exported_names() if not name.startswith(("cu", "__cu", "Init"))}
    assert hooks == set(f"{listed} {UNTIMED} {OTHERWISE_RECORDED}".split())


@pytest.mark.parametrize("scenario", FAMILIES)
def test_family(program, scenario, tmp_path):
    target, family = FAMILIES[scenario]
    if scenario == "scanning":
        (tmp_path / "data").write_text("12\n" * 20)
    if target == "data":
        target = str(tmp_path / "data")
    slices = record(program, scenario, cwd=tmp_path, how="run").slices()
    expected = {name: {(target, size)} for size, names in family.items() for name in names.split()}
    found = {name: set() for name in expected}
    for piece in slices:
        size = piece["args"].get("bytes", 0) / call_count([piece])
        found.get(piece["name"], set()).add((piece["args"].get("target"), size))
    assert found == expected


@pytest.mark.parametrize("scenario", ["printing", "failures"])
def test_output_and_errors_are_unchanged(program, scenario, tmp_path):
    recorded = record(program, scenario, cwd=tmp_path, how="run").job
    assert recorded.stdout == run(program, scenario, cwd=tmp_path).stdout != ""


def test_a_reused_number_gets_its_new_target(program, tmp_path):
    slices = record(program, "reuse", cwd=tmp_path, how="run").slices()
    steps = ["dup", "dup2", "dup3", "close", "fclose", "closedir", "closefrom", "close_range"]
    for index, step in enumerate(steps):
        (write,) = at_marker(slices, SOURCE, f"after {step}")
        assert write["args"]["target"] == str(tmp_path / ("first", "second")[index % 2]), step
    (write,) = at_marker(slices, SOURCE, "to a terminal")
    assert write["args"]["target"].startswith("/dev/pts/")


def test_fast_calls_merge_and_none_is_lost_to_a_kill(program, tmp_path):
    slices = record(program, "runs", cwd=tmp_path, how="run", status=-signal.SIGKILL).slices()
    for marker, size in (("a run", 3), ("a run until killed", 4)):
        pieces = at_marker(slices, SOURCE, marker)
        assert call_count(pieces) == 5000
        assert sum(piece["args"]["bytes"] for piece in pieces) == 5000 * size
        assert len(pieces) < 2500


def test_a_post_is_recorded_only_with_a_waiter(tmp_path):
    job = """if True:
        import multiprocessing, os, time
        semaphore = multiprocessing.get_context("fork").Semaphore(0)
        for _ in range(500):
            semaphore.release()
            semaphore.acquire()
        child = os.fork()
        if not child:
            semaphore.acquire()
            os._exit(0)
        while ") S" not in open(f"/proc/{child}/stat").read():
            time.sleep(0.01)
        semaphore.release()
        os.wait()
    """
    slices = record(sys.executable, "-c", job, cwd=tmp_path).slices()
    # A lock whose address shares a counter with the semaphore's may add a few.
    assert 1 <= call_count(piece for piece in slices if piece["name"] == "sem_post") < 100
