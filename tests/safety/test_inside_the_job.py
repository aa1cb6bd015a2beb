"""What a job does to itself goes the same with the library inside it."""

import re
import signal

import pytest
from comparing import BOTH_WAYS, ORDERS, PROGRAMS, PYTHON, compare, python, with_library, writers
from harness import BUILD, ROOT, run

ALLOCATORS = {"jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"}


@pytest.fixture
def scenario(build, how, tmp_path):
    """Compares a scenario of a C job, and returns who was recorded writing to its mark."""

    def scenario(program, name):
        return writers(compare(build(program, cuda=True), name, how=how, cwd=tmp_path, sim=True))

    return scenario


@BOTH_WAYS
@pytest.mark.parametrize("storm", ["forks", "clones", "vforks", "spawns"])
def test_a_storm_of_children(storm, scenario):
    assert len({pid for pid, _ in scenario("processes", storm)}) == 41


@BOTH_WAYS
def test_a_line_of_execs(scenario):
    assert len(scenario("processes", "execs")) == 1


@BOTH_WAYS
def test_thousands_of_short_threads(scenario):
    assert len(scenario("threads", "short_threads")) == 2000


@BOTH_WAYS
def test_more_threads_than_rings_are_counted_as_lost(build, how, tmp_path):
    recording = compare(build("threads", cuda=True), "crowd", how=how, cwd=tmp_path, sim=True)
    assert recording.report()["capture"]["lost_events"] >= 300 - len(writers(recording)) > 0


@BOTH_WAYS
def test_cancellation_in_each_kind_of_call(scenario):
    assert scenario("threads", "cancellation")


@BOTH_WAYS
@pytest.mark.parametrize("name", ["writing_handlers", "interruptions", "awaited_signal"])
def test_signals(name, scenario):
    assert scenario("threads", name)


@BOTH_WAYS
@pytest.mark.parametrize("name", ["reuse", "none_left", "select_with_a_large_count"])
def test_descriptors(name, scenario):
    assert scenario("descriptors", name)


@pytest.fixture(scope="module")
def exceptions(tmp_path_factory):
    program = tmp_path_factory.mktemp("exceptions") / "exceptions"
    headers = run(ROOT / "scripts/cuda-headers", cwd=ROOT).stdout.strip()
    flags = ("-O1", "-g", "-pthread", "-isystem", headers, f"-L{BUILD}/sim", "-lcudart")
    run("c++", PROGRAMS / "exceptions.cpp", "-o", program, *flags, cwd=ROOT)
    return program


@BOTH_WAYS
@pytest.mark.parametrize("name", ["in_threads", "through_a_hook", "uncaught"])
def test_exceptions(exceptions, name, how, tmp_path):
    status = -signal.SIGABRT if name == "uncaught" else 0
    no_core = ("prlimit", "--core=0")
    options = {"how": how, "cwd": tmp_path, "sim": True, "status": status, "outside": no_core}
    assert writers(compare(exceptions, name, **options))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.parametrize(("language", "how"), [("c", "preload"), ("c", "run"), ("py", "preload")])
def test_another_allocator(build, language, how, allocator, order, tmp_path):
    """With its own threads, which wait and wake with its locks held, and its own files to write."""
    library = ALLOCATORS[allocator]
    if run("true", cwd=tmp_path, LD_PRELOAD=library).stderr:
        pytest.skip(f"{library} is not installed")
    job = (build("allocating", cuda=True), "allocate")
    if language == "py":
        job = python(ALLOCATING)
    tuning = "background_thread:true,dirty_decay_ms:1,muzzy_decay_ms:1"
    command = (*with_library(library, order), *job)
    recording = compare(*command, how=how, cwd=tmp_path, sim=True, MALLOC_CONF=tuning)
    assert library in recording.job.stdout
    assert len({pid for pid, _ in writers(recording)}) == 11


@BOTH_WAYS
def test_an_allocator_that_writes_with_its_lock_held(build, how, tmp_path):
    """A hook that allocated would wait for that lock for ever. This one aborts instead."""
    allocator = with_library(build("logging_malloc", "-shared", "-fPIC"), "after")
    command = (*allocator, build("allocating", cuda=True), "allocate")
    assert writers(compare(*command, how=how, cwd=tmp_path, sim=True))


ALLOCATING = """if True:
    import os, threading
    def work():
        blocks = [bytes(64 << size % 14) for size in range(60)]
        with open("mark", "a") as mark:
            mark.write(str(len(blocks)))
    for _ in range(10):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        if not os.fork():
            os._exit(work() or 0)
        print(os.wait()[1], flush=True)
    print([name for name in os.environ["LD_PRELOAD"].replace(":", " ").split() if "malloc" in name])
"""


@BOTH_WAYS
def test_a_daemon_thread_that_is_preempted_in_a_hook_during_shutdown(build, how, tmp_path):
    """The debug allocator poisons the thread's state as the interpreter frees it."""
    code = """if True:
        import _thread, ctypes, os
        library = ctypes.CDLL(None)
        class Releaser:
            def __del__(self, release=library.release, write=os.write):
                release()
                write(1, b"released")
        releaser = Releaser()
        mark = os.open("mark", os.O_WRONLY | os.O_CREAT)
        _thread.start_new_thread(library.write_too_late, (mark,))
        library.await_hold()
    """
    command = (*with_library(build("preempting", "-shared", "-fPIC"), "after"), *python(code))
    assert writers(compare(*command, how=how, cwd=tmp_path, PYTHONMALLOC="debug"))


@BOTH_WAYS
def test_shutdown_with_daemon_threads(how, tmp_path):
    """Not with the debug allocator: CPython 3.11 itself then crashes once in some 400 runs."""
    command = ("sh", "-c", 'for _ in 1 2 3; do "$@"; echo $?; done', "sh", *PYTHON)
    recording = compare(*command, PROGRAMS / "daemons.py", how=how, cwd=tmp_path)
    assert recording.job.stdout == "done\n3\n" * 3
    assert writers(recording)


@BOTH_WAYS
@pytest.mark.parametrize("order", ORDERS)
def test_a_constructor_that_does_io(build, order, how, tmp_path):
    job = python("print(open('mark', 'a').write('x'))")
    library = build("loading", "-shared", "-fPIC")
    recording = compare(*with_library(library, order), *job, how=how, cwd=tmp_path)
    assert recording.job.stdout == "loaded 1\nloaded 1\n1\n" and writers(recording)


@BOTH_WAYS
def test_io_under_the_loaders_lock(build, how, tmp_path):
    library = build("loading", "-shared", "-fPIC")
    code = f"import ctypes; ctypes.CDLL(None).cudaFree(None); ctypes.CDLL('{library}')"
    assert len(writers(compare(*python(code), how=how, cwd=tmp_path, sim=True))) == 2


@BOTH_WAYS
def test_a_job_without_cuda_stays_single_threaded(how, tmp_path):
    """A thread would bring Python's warning about fork, and EINVAL from unshare."""
    code = """if True:
        import ctypes, os
        open("mark", "w").write("x")
        print(len(os.listdir("/proc/self/task")))
        print(ctypes.CDLL(None).unshare(0x10000))  # CLONE_THREAD
    """
    assert writers(compare(*python(code), how=how, cwd=tmp_path))


@BOTH_WAYS
def test_only_the_documented_variables_are_added(how, tmp_path):
    code = """if True:
        import os
        open("mark", "w").write("x")
        added = {"LD_PRELOAD", "CUDA_INJECTION64_PATH", "GPUWHY_SESSION", "GPUWHY_OUTPUT"}
        added |= {"ASAN_OPTIONS", "PWD"}
        print(sorted(item for item in os.environ.items() if item[0] not in added))
    """
    assert writers(compare(*python(code), how=how, cwd=tmp_path, outside=("env", "-i", "A=1")))


@BOTH_WAYS
def test_a_child_with_an_empty_environment_is_left_alone(how, tmp_path):
    code = "import subprocess; open('mark', 'w').write('x'); print(subprocess.run('env', env={}))"
    assert writers(compare(*python(code), how=how, cwd=tmp_path))


def test_the_library_needs_little_thread_local_storage():
    """It comes out of every thread's stack, so a lot would keep small threads from starting."""
    headers = run("readelf", "--program-headers", "--wide", BUILD / "libgpuwhy.so", cwd=ROOT).stdout
    assert int(re.search(r"TLS(?: +\S+){4} +(\S+)", headers)[1], 16) <= 1024
