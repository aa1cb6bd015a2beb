"""Keeps every signal that it gets, and answers each line of input with those since the last."""

import os
import signal
import sys

source, sink = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(sink)
for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
    signal.signal(number, lambda *_: None)
if "--own-group" in sys.argv:
    os.setpgid(0, 0)
print("ready", flush=True)
for _ in sys.stdin:
    os.write(sink, b"\0")
    print(*filter(None, os.read(source, 4096)), flush=True)
sys.exit(7)
