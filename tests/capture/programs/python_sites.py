"""Writes to a file of its own from each kind of place, and notes what Python says the site was."""

import json
import os
import sys
import threading
import time

sites = os.open("sites", os.O_WRONLY | os.O_CREAT | os.O_APPEND)


def here(name):
    """A descriptor, for a write on the caller's line."""
    frame = sys._getframe(1)
    site = [name, frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name]
    os.write(sites, json.dumps(site).encode() + b"\n")
    return os.open(name + ".probe", os.O_WRONLY | os.O_CREAT)


def plain(name):
    os.write(here(name), b"x")


def generator():
    yield
    os.write(here("generator"), b"x")
    yield


async def coroutine():
    os.write(here("coroutine"), b"x")


class Constructed:
    def __init__(self):
        os.write(here("constructor"), b"x")


def deep(levels):
    return deep(levels - 1) if levels else os.write(here("deep"), b"x")


def after_a_jump_back():
    for turn in range(3000):
        try:
            if turn == 2999:
                raise KeyError
        except KeyError:
            os.write(here("specialised"), b"x")


def generated(name, file, function, padding=""):
    source = f"def {function}(x):\n{padding}    os.write(here({name!r}), b'x')\n{function}(0)\n"
    exec(compile(source, os.path.join(os.getcwd(), file), "exec"), dict(globals()))


def spin():
    """Long enough in CPU time, too, that a starved collector gets its turn."""
    clock = time.process_time
    until = clock() + 0.15
    os.write(here("before_spin"), b"x")
    while clock() < until: pass  # fmt: skip  # noqa: E701  # spin
    os.write(here("after_spin"), b"x")


os.write(here("module"), b"x")
plain("main")
thread = threading.Thread(target=plain, args=["thread"])
thread.start()
thread.join()
list(generator())
next(coroutine().__await__(), None)
Constructed()
deep(400)
after_a_jump_back()
generated("latin", "données.py", "entraîner")
generated("chinese", "训练.py", "训练")
generated("astral", "\U0001f680.py", "\U00020000")
generated("long", "long.py", "long", "    x = x + 1\n" * 2000)
generated("sparse", "sparse.py", "sparse", "\n" * 70000)
for number in range(20):
    generated(f"reused{number}", f"reused{number}.py", "reused", "\n" * number)
if os.fork() == 0:
    plain("child")
    os._exit(0)
os.wait()
spin()
print("done")
