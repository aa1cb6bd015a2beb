"""Starts a descendant in every way there is. Each writes its pid to a file named after the way."""

import multiprocessing
import os
import signal
import subprocess
import sys


def leave_mark(way):
    with open(f"{way}.mark", "w") as mark:
        mark.write(str(os.getpid()))


def forked(action):
    child = os.fork()
    if not child:
        action()
        os._exit(0)
    os.waitpid(child, 0)


def again(way):
    return [sys.executable, __file__, way]


def main():
    for method in ("fork", "forkserver", "spawn"):
        worker = multiprocessing.get_context(method).Process(target=leave_mark, args=[method])
        worker.start()
        worker.join()
    forked(lambda: leave_mark("_exit"))
    forked(lambda: forked(lambda: leave_mark("grandchild")))
    forked(lambda: (leave_mark("killed"), os.kill(os.getpid(), signal.SIGKILL)))
    forked(lambda: (os.closerange(0, 4096), os.setsid(), leave_mark("detached")))
    subprocess.run(again("subprocess"), check=True)
    subprocess.run("printf $$ >shell.mark", shell=True, check=True)
    os.waitpid(os.posix_spawn(sys.executable, again("posix_spawn"), os.environ), 0)
    leave_mark("before_exec")
    os.execv(sys.executable, again("after_exec"))


if __name__ == "__main__":
    leave_mark(sys.argv[1]) if sys.argv[1:] else main()
