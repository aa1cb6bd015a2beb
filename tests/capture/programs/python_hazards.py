"""Calls hooks at the moments when the interpreter's frames are least fit to be read."""

import os
import signal
import sys
import threading

sink = os.open(os.devnull, os.O_WRONLY | os.O_NONBLOCK)


def churn(levels):
    return [churn(levels - 1) for _ in range(2)] if levels else None


def write_forever():
    while True:
        os.write(sink, b"x")


# The interpreter's handler writes to this descriptor, from any instruction.
signal.set_wakeup_fd(sink)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)
for _ in range(6):
    churn(15)
signal.setitimer(signal.ITIMER_REAL, 0)

# These are still writing while the interpreter frees their frames.
for _ in range(int(sys.argv[1])):
    threading.Thread(target=write_forever, daemon=True).start()
churn(10)
print("done")
