"""The fix for the host's time depends on what the loop does with it."""

import http.server
import threading
import time

import pytest
from training import run_job, script

PRELUDE = """
from tiny_cuda import driver
def compute(seconds=0.02):
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass
    return until
def read_back():
    return driver.cuStreamSynchronize(None)
class Environment:
    def step(self, action):
        return action
    def cuda(self, rows=None):
        return rows
env = batch = Environment()
"""


def first_finding(folder, *lines, setup=""):
    loop = "".join(f"    {line}\n" for line in ("work(2_000_000)", *lines))
    job = script(folder, f"{PRELUDE}{setup}\nfor step in range(50):\n{loop}")
    findings = run_job(folder, *job).report()["findings"]
    # Other tests run meanwhile.
    return next(found for found in findings if found["id"] != "no_free_core")


@pytest.mark.parametrize(
    ("use", "diagnosis", "has_gain"),
    [
        ("batch.cuda(rows)", "work_for_the_step", False),
        ("step == 49 and print(rows)", "work_for_reports", True),
        ("hash(rows)", "cpu_work", True),
    ],
)
def test_work_is_skipped_only_if_the_step_does_not_use_it(tmp_path, use, diagnosis, has_gain):
    found = first_finding(tmp_path, "rows = compute()", use)
    assert (found["id"], bool(found["predicted_speedup"])) == (diagnosis, has_gain)
    assert ("every N steps" in found["fix"]) == (diagnosis == "work_for_reports")


def test_a_pause_that_came_once_gets_no_prediction(tmp_path):
    found = first_finding(tmp_path, "wait()", "if step == 40:", "    compute(1)")
    assert (found["id"], found["predicted_speedup"]) == ("one_off", None)


def test_an_action_is_not_advised_away(tmp_path):
    loop = (
        "for step in range(5000):\n    work(1000)\n    action = read_back()\n    env.step(action)"
    )
    report = run_job(tmp_path, *script(tmp_path, PRELUDE + loop)).report()
    (found,) = (each for each in report["findings"] if each["cause"] == "sync")
    assert (found["id"], found["predicted_speedup"]) == ("needed_read_backs", None)


@pytest.mark.parametrize(
    "line",
    [
        "subprocess.check_output(command)",
        "os.system('sleep 0.02')",
        "os.popen('sleep 0.02').read()",
    ],
)
def test_a_child_process_is_named(tmp_path, line):
    found = first_finding(tmp_path, line, setup="import subprocess\ncommand = ['sleep', '0.02']")
    assert (found["id"], found["via"]["function"]) == ("child_process", "sleep")


class SlowServer(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.02)
        self.send_response(204)
        self.end_headers()


def test_a_wait_for_a_server(tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), SlowServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        found = first_finding(
            tmp_path,
            f"link = HTTPConnection('127.0.0.1', {server.server_port})",
            "link.request('GET', '/')",
            "link.getresponse()",
            setup="from http.client import HTTPConnection",
        )
        server.shutdown()
    assert found["id"] == "network_waits"


def test_an_interval_in_the_loop_is_the_setting(tmp_path):
    found = first_finding(
        tmp_path,
        "if step % log_every == 0:",
        "    print(len(repr(numbers)), flush=True)",
        setup="log_every = 2\nnumbers = [n / 7 for n in range(50_000)]",
    )
    assert found["id"] == "logging_interval"
    assert "log_every=20 (now 2)" in found["fix"]
