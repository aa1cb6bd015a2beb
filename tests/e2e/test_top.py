"""`gpuwhy top` on a terminal and on a pipe."""

import os
import re
import shutil
import signal
import unicodedata

import pytest
from harness import ROOT, eventually, gpuwhy
from live import line_of, running
from watching import LEAVE, Terminal, top

SLEEP = f"long_job.c:{line_of('sleep')}"
COLOUR = re.compile(r"\x1b\[\d+m")


@pytest.fixture(scope="module")
def job(long_job, tmp_path_factory):
    """It runs on, under a name that would retitle a terminal."""
    folder = tmp_path_factory.mktemp("top")
    program = shutil.copy(long_job, folder / "job\x1b]0;x\x07\x9b")
    with running(program, folder, sleep_us=30000) as live:
        yield live


@pytest.fixture
def terminal():
    opened = Terminal()
    yield opened
    opened.close()


def width(line):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in line)


def test_it_shows_the_cause_and_line_follows_a_resize_and_quits_on_q(job, terminal):
    modes = terminal.modes()
    with terminal.running(cwd=job.path.parent) as process:
        figures = r"GPU idle [\d.]+%\. Each step takes [\d.]+ m?s\."
        whole = f"(?s){figures}.*sleeps and other waits +{SLEEP}.*simulated GPU"
        terminal.screen_when(lambda shown: re.search(whole, shown))
        assert terminal.modes() != modes
        terminal.resize(5, 30)
        terminal.screen_when(lambda shown: max(map(width, shown.split("\n"))) == 30)
        drawn = len(terminal.read())
        eventually(lambda: terminal.read()[drawn:].count("\x1b[1;1H") > 1)
        assert "\x1b[6;1H" not in terminal.read()[drawn:].split("\x1b[1;1H")[1]
        terminal.resize(24, 100)
        terminal.screen_when(lambda shown: SLEEP in shown)
        os.write(terminal.master, b"q")
        assert process.wait(60) == 0
    eventually(lambda: "simulated GPU" in terminal.read().partition(LEAVE)[2])
    during, after = terminal.read().split(LEAVE)
    assert terminal.modes() == modes
    assert COLOUR.search(during)
    assert "job\ufffd]0;x\ufffd\ufffd" in during
    assert not re.search("\x1b]|\x07|\x9b", during + after)


def test_it_speaks_chinese_within_the_width_and_without_colour(job, terminal):
    terminal.resize(24, 41)
    with terminal.running("--lang", "zh", job.path, cwd=ROOT, NO_COLOR=1):
        screen = terminal.screen_when(lambda shown: "空闲" in shown and "模拟" in shown)
    assert max(map(width, screen.split("\n"))) <= 41
    assert not COLOUR.search(terminal.read())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=str)
def test_a_signal_restores_the_terminal_and_removes_the_metrics(terminal, tmp_path, number):
    if signal.getsignal(number) == signal.SIG_IGN:
        pytest.skip("the signal is ignored here, and top keeps it so")
    modes = terminal.modes()
    with terminal.running("--prometheus", "a.prom", cwd=tmp_path) as process:
        terminal.screen_when(lambda shown: shown == "Waiting for a recording in .")
        assert (tmp_path / "a.prom").exists()
        process.send_signal(number)
        assert process.wait(60) == -number
    eventually(lambda: terminal.read().endswith(LEAVE))
    assert terminal.modes() == modes
    assert not list(tmp_path.iterdir())


def test_it_gives_the_terminal_back_while_it_is_stopped(terminal, tmp_path):
    if signal.getsignal(signal.SIGTSTP) == signal.SIG_IGN:
        pytest.skip("the signal is ignored here, and top keeps it so")
    modes = terminal.modes()
    with terminal.running("--prometheus", "a.prom", cwd=tmp_path) as process:
        terminal.screen_when(lambda shown: "Waiting" in shown)
        process.send_signal(signal.SIGTSTP)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        assert terminal.modes() == modes
        assert not (tmp_path / "a.prom").exists()
        process.send_signal(signal.SIGCONT)
        eventually(lambda: terminal.modes() != modes and (tmp_path / "a.prom").exists())


def line_with(process, text):
    return next(line for line in process.stdout if text in line)


def test_on_a_pipe_it_waits_for_the_job_and_prints_lines_until_the_end(long_job, tmp_path):
    with top("recording", cwd=tmp_path, variables={"TERM": "xterm"}) as process:
        assert process.stderr.readline() == "gpuwhy: waiting for a recording in recording\n"
        with running(long_job, tmp_path) as live:
            line = line_with(process, SLEEP)
            assert re.match(r"\[[\d.]+ m?s\] cuda:0: .*GPU idle [\d.]+%\.", line)
            live.finish("q")
        rest = process.stdout.read()
        assert process.wait(60) == 0
    assert rest.count("These are its last figures.") >= 1
    assert "\x1b" not in line + rest


def test_a_hang_replaces_the_figures_with_the_call_and_line(long_job, tmp_path):
    with running(long_job, tmp_path) as live, top(cwd=tmp_path) as process:
        line_with(process, SLEEP)
        live.tell("h")
        line = line_with(process, f"sem_wait at long_job.c:{line_of('hang')}")
    assert "The GPU has had no work for" in line
    assert "step" not in line


@pytest.mark.parametrize("name", ["h200-c-program.gpuwhy", "capped-hang", "h200-one-worker.gpuwhy"])
def test_a_recording_that_has_ended_is_shown_as_such(name):
    path = ROOT / "tests/recordings" / name
    assert "These are its last figures." in gpuwhy("top", path).stdout
    shown = gpuwhy("top", "--once", path).stdout
    assert "These are its last figures." in shown
    assert "Each step takes" in shown


def test_it_agrees_with_the_report_on_a_real_gpu():
    shown = gpuwhy("top", "--once", ROOT / "tests/recordings/h200-one-worker.gpuwhy").stdout
    assert re.search(r"GPU idle 8[0-2]%\. Each step takes 2[12]\.\d ms\.", shown)
    assert re.search(r"waiting for a batch +one_worker.py:40", shown)


def test_bad_input_is_refused(tmp_path):
    assert "no recording" in gpuwhy("top", "--once", cwd=tmp_path, status=1).stderr
    (tmp_path / "trace.json").write_text('{"traceEvents": []}')
    assert "not a gpuwhy recording" in gpuwhy("top", "trace.json", cwd=tmp_path, status=1).stderr
    assert "needs a value" in gpuwhy("top", "--prometheus", status=2).stderr
    assert "exclude" in gpuwhy("top", "--once", "--follow", status=2).stderr
    assert "en or zh" in gpuwhy("top", "--lang", "xx", status=2).stderr
