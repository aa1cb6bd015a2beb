"""A little of all that a training job does. It prints the state that gpuwhy must leave alone."""

import ctypes
import os
import select
import signal
import sys
import threading

import torch  # noqa: F401

PR_SET_DUMPABLE = 4
NOBODY = 65534


def mark():
    os.write(marks, b"x")


def is_open(fd):
    try:
        return os.fstat(fd) is not None
    except OSError:
        return False


def wait_for_all():
    try:
        while True:
            print("a child ended with", os.wait()[1] >> 8, flush=True)
    except ChildProcessError:
        pass


marks = os.open("mark", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
os.set_inheritable(marks, True)
mark()
if "--private" in sys.argv:
    ctypes.CDLL(None).cudaFree(None)
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
if "--pause" in sys.argv:
    print("ready", flush=True)
    # Only a thread that is between calls is sampled.
    while "--private" in sys.argv and not select.select([0], [], [], 0)[0]:
        sum(range(100000))
    input()
if "--drop-root" in sys.argv:
    os.setuid(NOBODY)
if "--busy" in sys.argv:
    for _ in range(10000):
        os.close(os.open("mark", os.O_RDONLY))

threading.stack_size(1 << 17)
thread = threading.Thread(target=mark)
thread.start()
thread.join()
if not os.fork():
    mark()
    os._exit(1)
wait_for_all()
if not os.fork():
    if "--drop-root" in sys.argv:
        os._exit(2)
    os.execv(sys.executable, [sys.executable, "-S", "-c", f"import os; os.write({marks}, b'x')"])
wait_for_all()

print([fd for fd in range(64) if is_open(fd)])
print(signal.pthread_sigmask(signal.SIG_BLOCK, []), signal.sigpending())
with open("/proc/self/status") as status:
    print([line for line in status if line.startswith(("SigIgn", "SigCgt"))], flush=True)
print("the job's own warning", file=sys.stderr, flush=True)
(os._exit if "--abrupt" in sys.argv else sys.exit)(7)
