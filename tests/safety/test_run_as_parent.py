"""`gpuwhy run` stands between a job and its shell or scheduler, and neither can tell."""

import contextlib
import fcntl
import os
import pty
import re
import shlex
import signal
import subprocess
import termios

import pytest
from comparing import (
    BOTH_WAYS,
    PROGRAMS,
    PYTHON,
    collector_in,
    end_all_in,
    hear,
    launcher,
    need,
    processes_in,
    python,
    readable,
    restore_signals,
    started,
    status_field,
    stop,
    tell,
    writers,
)
from harness import LIBRARY, Recording, environment, eventually, run

RUN = launcher("run")
SIGNALLED = (*PYTHON, PROGRAMS / "signalled.py")
# Passed on in order of number, so once this has arrived, so has any copy of an earlier one.
LAST = signal.SIGRTMAX


def signals_so_far(job, parent=None):
    os.kill(parent or job.pid, LAST)
    received = []

    def has_last():
        tell(job)
        received.extend(map(int, hear(job).split()))
        return LAST in received

    eventually(has_last)
    return sorted(received)[:-1]


def child_named(folder, name):
    return eventually(lambda: [p for p, words in processes_in(folder).items() if words[0] == name])[
        0
    ]


def job_in(folder):
    return child_named(folder, os.fsencode(PYTHON[0]))


def test_every_signal_that_can_be_caught_is_passed_on(tmp_path):
    """Less SIGCHLD, which is about its own children, and the stop signals, which SIGCONT undoes."""
    names = "HUP INT QUIT ABRT USR1 SEGV USR2 PIPE ALRM TERM CONT URG XCPU XFSZ WINCH PWR RTMIN"
    numbers = sorted(signal.Signals[f"SIG{name}"] for name in names.split())
    with started(*RUN, *SIGNALLED, cwd=tmp_path) as job:
        for number in numbers:
            job.send_signal(number)
        assert signals_so_far(job) == numbers
        job.communicate(timeout=60)
        assert job.returncode == 7


@pytest.mark.parametrize("arguments", [(), ("--own-group",)], ids=["same-group", "own-group"])
def test_a_signal_to_the_group_arrives_once(arguments, tmp_path):
    """As `timeout`, torchrun and Jupyter send them. Real-time ones queue, so none can hide."""
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGRTMIN]
    with started(*RUN, *SIGNALLED, *arguments, cwd=tmp_path) as job:
        child_named(tmp_path, b"witness")
        for number in numbers:
            os.killpg(job.pid, number)
        assert signals_so_far(job) == numbers
        job.send_signal(signal.SIGTERM)
        assert signals_so_far(job) == [signal.SIGTERM]


def test_a_signal_to_each_process_arrives_once(tmp_path):
    """As Slurm and systemd send them. The collector stays, to record the end."""
    with started(*RUN, *SIGNALLED, cwd=tmp_path) as job:
        child_named(tmp_path, b"witness")
        stop(job.pid)
        for pid in processes_in(tmp_path):
            os.kill(pid, signal.SIGRTMIN)
        job.send_signal(signal.SIGCONT)
        assert signals_so_far(job) == [signal.SIGCONT, signal.SIGRTMIN]
        assert b"died" not in job.communicate(timeout=60)[1]


@pytest.mark.parametrize("victim", ["collector", "witness"])
@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_signals_are_passed_on_whatever_becomes_of_the_helpers(victim, fate, tmp_path):
    with started(*RUN, *SIGNALLED, cwd=tmp_path) as job:
        find = {"collector": collector_in, "witness": lambda at: child_named(at, b"witness")}
        os.kill(find[victim](tmp_path), fate)
        job.terminate()
        assert signals_so_far(job) == [signal.SIGTERM]
        job.communicate(timeout=60)
        assert job.returncode == 7


def test_as_the_first_process_it_passes_on_the_request_to_stop(tmp_path):
    container = ("unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc")
    need(*container, "true", reason="cannot make a PID namespace")
    with started(*container, *RUN, *python("input('ready\\n')"), cwd=tmp_path) as job:
        os.kill(int(status_field(job_in(tmp_path), "PPid")), signal.SIGTERM)
        assert job.wait(60) == 128 + signal.SIGTERM


def test_an_alarm_that_was_set_for_the_command_reaches_it(tmp_path):
    alarmed = (
        "import os, signal, sys; signal.setitimer(0, 0.3); os.execv(sys.argv[1], sys.argv[1:])"
    )
    command = [str(word) for word in (*python(alarmed), *RUN, "sleep", 50)]
    job = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True)
    assert job.returncode == -signal.SIGALRM


@BOTH_WAYS
def test_inherited_masks_and_ignored_signals_reach_the_job(how, tmp_path):
    launch = """if True:
        import os, signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGRTMIN])
        for number in signal.SIGHUP, signal.SIGCHLD, signal.SIGTSTP:
            signal.signal(number, signal.SIG_IGN)
        os.environ.update(item.split("=", 1) for item in sys.argv[1].split())
        os.execv(sys.argv[2], sys.argv[2:])
    """
    code = "open('mark', 'w').write('x'); "
    code += "print([line for line in open('/proc/self/status') if line[:4] in 'SigB SigI SigC'])"
    preload = f"LD_PRELOAD={LIBRARY} GPUWHY_OUTPUT=recording"
    start = (preload,) if how == "preload" else ("", *RUN)
    plain, job = (run(*python(launch), *way, *python(code), cwd=tmp_path) for way in (("",), start))
    assert job.stdout == plain.stdout and writers(Recording(tmp_path / "recording", job))


MARKING = "input('ready\\n'); print(open('mark', 'w').write('x'), flush=True); input()"


def test_the_job_and_its_recording_go_on_while_it_is_stopped(tmp_path):
    with started(*RUN, *python(MARKING), cwd=tmp_path) as job:
        child_named(tmp_path, b"witness")
        job.send_signal(signal.SIGSTOP)
        tell(job)
        assert hear(job) == "1"
        tell(job)
        assert hear(job) == ""
        job.send_signal(signal.SIGCONT)
        eventually(lambda: not processes_in(tmp_path))
        assert job.wait() == 0
    recording = Recording(tmp_path / "recording", job)
    assert writers(recording) and recording.report()["capture"]["complete"]


def test_the_recording_outlives_a_kill_of_the_whole_group(tmp_path):
    with started(*RUN, *python(MARKING), cwd=tmp_path) as job:
        collector_in(tmp_path)
        tell(job)
        assert hear(job) == "1"
        os.killpg(job.pid, signal.SIGKILL)
        eventually(lambda: not processes_in(tmp_path))
    assert writers(Recording(tmp_path / "recording", job))
    assert (tmp_path / "recording/report.txt").exists()


@pytest.mark.parametrize("resumed", ["job", "parent"])
def test_it_stops_and_goes_on_as_the_job_does(resumed, tmp_path):
    with started(*RUN, *python(MARKING), cwd=tmp_path) as job:
        os.kill(job_in(tmp_path), signal.SIGSTOP)
        eventually(lambda: status_field(job.pid, "State") == "T")
        os.kill(job_in(tmp_path) if resumed == "job" else job.pid, signal.SIGCONT)
        assert job.communicate(b"\n\n", timeout=60)[0] == b"1\n" and job.returncode == 0


def test_a_report_that_nobody_reads_does_not_keep_it_from_ending(tmp_path):
    code = "import fcntl, os; os.write(2, bytes(fcntl.fcntl(2, 1031, 4096))); print('ready')"
    with started(*RUN, *python(code), cwd=tmp_path) as job:
        assert job.wait(60) == 0
        eventually(lambda: not processes_in(tmp_path))
    assert (tmp_path / "recording/report.txt").exists()


class Terminal:
    """An interactive shell on a terminal of its own."""

    PROMPT = "shell> "

    def __init__(self, folder):
        self.keyboard, screen = pty.openpty()
        self.unread = ""
        self.shell = subprocess.Popen(
            ["bash", "--norc", "--noprofile", "--noediting", "-i"],
            cwd=folder,
            env=environment(
                PS1=self.PROMPT, TERM="dumb", HISTFILE="", PROMPT_COMMAND="", LC_ALL="C"
            ),
            start_new_session=True,
            preexec_fn=self.take_terminal,
            **dict.fromkeys(("stdin", "stdout", "stderr"), screen),
        )
        os.close(screen)
        self.expect(self.PROMPT)

    @staticmethod
    def take_terminal():
        restore_signals()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def start(self, *command):
        self.type(shlex.join(map(str, command)) + "\n")

    def expect(self, pattern):
        """Reads up to the pattern, and returns all of that."""
        while not (found := re.search(pattern, self.unread)):
            assert readable(self.keyboard), (pattern, self.unread)
            self.unread += os.read(self.keyboard, 4096).decode(errors="replace")
        read, self.unread = self.unread[: found.end()], self.unread[found.end() :]
        return read

    def status(self):
        self.expect(self.PROMPT)
        self.type("echo status=$?\n")
        return int(self.expect(r"status=\d+\r").rsplit("=", 1)[1])


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    end_all_in(tmp_path)
    terminal.shell.wait()
    with contextlib.suppress(OSError):
        os.close(terminal.keyboard)


def script(folder, code):
    """In a file, so that the terminal's echo of the command does not show what it will print."""
    (folder / "job.py").write_text(f"import os, signal\nopen('mark', 'w').write('x')\n{code}\n")
    return (*PYTHON, "job.py")


GROUPS = pytest.mark.parametrize("setup", ["", "os.setpgid(0, 0)"], ids=["same-group", "own-group"])
ECHO = "print('ready')\nwhile line := input():\n    print(line.upper())"


@BOTH_WAYS
@GROUPS
def test_ctrl_c_ends_the_job_and_keeps_the_recording(how, setup, terminal, tmp_path):
    code = f"{setup}\nimport time\nprint('ready')\nwhile True:\n    time.sleep(0.01)"
    terminal.start(*launcher(how), *script(tmp_path, code))
    terminal.expect("ready")
    if how == "run":
        child_named(tmp_path, b"witness")
    terminal.type("\x03")
    assert terminal.expect("KeyboardInterrupt").count("Traceback") == 1
    assert terminal.status() == 128 + signal.SIGINT
    assert writers(Recording(tmp_path / "recording", None))


def test_keys_and_resizing_signal_the_job_once(terminal, tmp_path):
    terminal.start(*RUN, *SIGNALLED)
    terminal.expect("ready")
    child_named(tmp_path, b"witness")
    terminal.type("\x03\x1c\x1a")
    terminal.expect(r"\^Z")
    fcntl.ioctl(terminal.keyboard, termios.TIOCSWINSZ, bytes([1, 0] * 4))
    os.kill(int(status_field(job_in(tmp_path), "PPid")), LAST)
    received = []

    def has_last():
        terminal.type("ask\n")
        terminal.expect("ask\r\n")
        received.extend(map(int, terminal.expect("\n").split()))
        return LAST in received

    eventually(has_last)
    expected = [signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGWINCH, LAST]
    assert sorted(received) == expected


@BOTH_WAYS
@GROUPS
def test_ctrl_z_and_fg(how, setup, terminal, tmp_path):
    terminal.start(*launcher(how), *script(tmp_path, f"{setup}\n{ECHO}"))
    terminal.expect("ready")
    for word in ("first", "second"):
        terminal.type(f"{word}\n")
        terminal.expect(word.upper())
        terminal.type("\x1a")
        terminal.expect("Stopped")
        assert terminal.status() == 128 + signal.SIGTSTP
        assert status_field(job_in(tmp_path), "State") == "T"
        terminal.expect(terminal.PROMPT)
        terminal.type("fg\n")
        terminal.expect("job.py")
    terminal.type("\n")
    assert terminal.status() == 0
    assert writers(Recording(tmp_path / "recording", None))


@BOTH_WAYS
def test_a_background_job_stops_when_it_reads_the_terminal(how, terminal, tmp_path):
    command = shlex.join(map(str, (*launcher(how), *script(tmp_path, ECHO))))
    terminal.type(f"set -b; {command} &\n")
    terminal.expect("Stopped")
    terminal.type("fg\n")
    terminal.expect("fg\r\n")
    terminal.expect("job.py")
    terminal.type("word\n")
    assert terminal.expect("WORD")


@BOTH_WAYS
def test_pdb(how, terminal, tmp_path):
    """The job does not use print: pdb's handler, which does, fails if it interrupts one."""
    code = "import time\nanswer = 6 * 7\nbreakpoint()\nos.write(1, b'spinning')\n"
    code += "while answer:\n    time.sleep(0.01)\nraise SystemExit(5)"
    terminal.start(*launcher(how), *script(tmp_path, code))
    terminal.expect(r"\(Pdb\)")
    terminal.type("p answer\n")
    terminal.expect(r"42\s+\(Pdb\)")
    terminal.type("continue\n")
    terminal.expect("spinning")
    terminal.type("\x03")
    terminal.expect(r"Program interrupted[\s\S]*\(Pdb\)")
    terminal.type("!answer = 0\ncontinue\n")
    assert terminal.status() == 5
    assert writers(Recording(tmp_path / "recording", None))


@pytest.mark.parametrize("start", ["", "exec "], ids=["under-a-shell", "as-session-leader"])
def test_a_hang_up_ends_the_job(start, terminal, tmp_path):
    command = (*RUN, *script(tmp_path, "print('ready')\nsignal.pause()"))
    terminal.type(start + shlex.join(map(str, command)) + "\n")
    terminal.expect("ready")
    child_named(tmp_path, b"witness")
    os.close(terminal.keyboard)
    terminal.keyboard = -1
    eventually(lambda: not processes_in(tmp_path))
    assert writers(Recording(tmp_path / "recording", None))


def test_a_complaint_does_not_stop_a_background_job(packages, terminal, tmp_path):
    """With `tostop`, a write to the terminal would."""
    limited = ("env", f"PYTHONPATH={packages}", "prlimit", "--fsize=1000", *launcher("preload"))
    command = shlex.join(map(str, (*limited, *python("import torch"))))
    terminal.type(f"stty tostop; {command} & wait $!\n")
    assert terminal.status() == 0
