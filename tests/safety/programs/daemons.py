"""Exits while daemon threads, deep in their stacks, go in and out of every kind of hooked call."""

import os
import queue
import select
import sys
import threading
import time

mark = os.open("mark", os.O_WRONLY | os.O_CREAT)
items = queue.Queue(1)
running = threading.Semaphore(0)
CALLS = [
    lambda: os.pwrite(mark, b"x", 0),
    lambda: time.sleep(0.0001),
    lambda: select.select([], [mark], []),
    lambda: open("mark").close(),
    lambda: items.put(1),
    items.get,
]


def descend(levels, call):
    if levels:
        descend(levels - 1, call)
    call()
    running.release()
    while True:
        call()


for call in CALLS * 2:
    threading.Thread(target=descend, args=(150, call), daemon=True).start()
for _ in CALLS * 2:
    running.acquire()
print("done")
sys.exit(3)
