"""What hooked_calls.c does, with each call made by a line of Python that is 30 frames deep.

Usage: hooked_calls.py LIBRARY PATTERN BURSTS CALLS
"""

import ctypes
import sys
import time

FRAMES = 30
PAUSE_SECONDS = 0.003

library = ctypes.CDLL(sys.argv[1])
write_first, write_second, launch = library.write_first, library.write_second, library.launch


def run(traced, calls):
    for _ in range(calls):
        write_first(traced)


def descriptors(traced, calls):
    for write in (write_first, write_second) * (calls // 2):
        write(traced)


def sites(traced, calls):
    for _ in range(calls // 2):
        write_first(traced)
        write_first(traced)


def launches(traced, calls):
    for _ in range(calls):
        launch(traced)


def time_burst(make, traced, calls):
    library.empty_queue()
    start = time.thread_time_ns()
    make(traced, calls)
    return time.thread_time_ns() - start


def nested(function, frames):
    """Each frame has its own code and file, as in a real stack and unlike in a recursion."""
    for level in range(frames):
        source = "lambda make, traced, calls: inner(make, traced, calls)"
        function = eval(compile(source, f"/library/level_{level}.py", "eval"), {"inner": function})
    return function


def main(make, bursts, calls):
    # The other four are the module, main, time_burst and the pattern.
    timed = nested(time_burst, FRAMES - 4)
    library.prepare()
    for burst in range(bursts):
        time.sleep(PAUSE_SECONDS)
        timed(make, False, calls)
        elapsed = {}
        for traced in (burst % 2, 1 - burst % 2):
            elapsed[traced] = timed(make, traced, calls)
        print(elapsed[0], elapsed[1])


main(globals()[sys.argv[2]], int(sys.argv[3]), int(sys.argv[4]))
