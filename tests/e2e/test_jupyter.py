"""A real ipykernel, set up by `gpuwhy jupyter` and driven by jupyter_client."""

import html
import json
import sys
import time
from pathlib import Path

import pytest
from harness import COMMAND, PROGRAMS, ROOT, WITH_SIM, Recording, eventually, gpuwhy, run

PAUSE = 3
SLOW_LOOP = """\
for _ in range(30):
    work(2_000_000)
    wait()
    time.sleep(0.03)"""
BUSY_LOOP = """\
for _ in range(30):
    work(30_000_000)
wait()
time.sleep(0.5)"""
TORCH_LOOP = """\
for _ in range(25):
    optimizer.zero_grad()
    model(x).sum().backward()
    optimizer.step()
    time.sleep(0.1)"""


@pytest.fixture(scope="module")
def tools():
    return Path(run(ROOT / "scripts/python-tools", "jupyter", cwd=ROOT, timeout=900).stdout.strip())


def run_notebook(folder, tools, cells, python=None, modules=PROGRAMS):
    """What each of the named cells showed, and the recording."""
    home = {"JUPYTER_DATA_DIR": folder / "data", "IPYTHONDIR": folder / "ipython", "LC_ALL": "C"}
    home.update(PYTHONPATH=modules, PYTHONDONTWRITEBYTECODE=1, TMPDIR=folder)
    python = python or tools / "python"
    run(WITH_SIM, COMMAND, "jupyter", "--python", python, cwd=folder, **home)
    client = (WITH_SIM, tools / "python", PROGRAMS / "notebook_client.py")
    shown = run(*client, cwd=folder, input=json.dumps([*cells.values()]), timeout=600, **home)
    (path,) = folder.glob("gpuwhy-2*")
    eventually((path / "report.txt").exists)
    return dict(zip(cells, json.loads(shown.stdout))), Recording(path, None)


@pytest.fixture(scope="module")
def notebook(tools, tmp_path_factory):
    cells = {
        "too early": "%gpuwhy",
        "imports": "import time\nfrom tiny_cuda import wait, work",
        "slow": f"%%gpuwhy --json --html=page.html\n{SLOW_LOOP}",
        "pause": PAUSE,
        "top meanwhile": ["sh", "-c", 'timeout 120 "$0" top | grep -m 1 cell', str(COMMAND)],
        "report meanwhile": [str(COMMAND), "report", "--json"],
        "elsewhere": "%cd /",
        "busy": f"%%gpuwhy --json\n{BUSY_LOOP}",
        "all": "%gpuwhy",
        "failing": "%%gpuwhy\n%%time\n1 / 0",
    }
    return run_notebook(tmp_path_factory.mktemp("notebook"), tools, cells)


def frame_in(output):
    return output[output.index("<iframe") : output.index("</iframe>") + len("</iframe>")]


def causes_of_findings(report):
    return [finding["cause"] for finding in report["findings"]]


def test_a_cell_is_reported_alone_and_by_its_number(notebook):
    shown, _ = notebook
    slow, busy = (
        json.loads(shown["slow"].replace(frame_in(shown["slow"]), "")),
        json.loads(shown["busy"]),
    )
    site = next(found["site"] for found in slow["findings"] if found["cause"] == "host_wait")
    assert (Path(site["file"]).name, site["line"]) == ("In[3].py", 5)
    assert 0 < busy["devices"][0]["kernels"] <= 30
    assert "In[3]" not in shown["busy"]


def test_time_between_cells_is_neither_idle_nor_a_stall(notebook):
    shown, recording = notebook
    assert "stalled" not in causes_of_findings(json.loads(shown["report meanwhile"]))
    assert "No cell is using the GPU." in shown["top meanwhile"]
    assert "Time between the notebook's cells counts as neither" in shown["all"]
    report = recording.report()
    (device,) = report["devices"]
    assert device["unseen_ns"] >= PAUSE * 1e9
    assert device["kernels"] == 60
    assert "stalled" not in causes_of_findings(report)


def test_the_page_is_shown_in_the_notebook(notebook):
    shown, recording = notebook
    page = (recording.path.parent / "page.html").read_text(encoding="utf-8")
    assert f'srcdoc="{html.escape(page)}"' in shown["slow"]
    assert "time.sleep(0.03)" in page


def test_the_magics_say_what_is_wrong(notebook):
    shown, _ = notebook
    assert "no recording yet" in shown["too early"]
    assert "ZeroDivisionError" in shown["failing"]
    assert "the cell ended with an error" in shown["failing"]


@pytest.mark.frameworks
def test_a_training_cell_that_is_run_twice_is_one_run_of_steps(tools, tmp_path):
    cells = {
        "model": "import time, torch\nmodel = torch.nn.Linear(8, 8).cuda()\n"
        "optimizer = torch.optim.SGD(model.parameters(), lr=0.1)\nx = torch.ones(8).cuda()",
        "first": TORCH_LOOP,
        "pause": PAUSE,
        "second": TORCH_LOOP,
    }
    (modules,) = tools.parent.glob("lib/*/site-packages")
    shown, recording = run_notebook(tmp_path, tools, cells, python="python", modules=modules)
    assert not shown["first"] + shown["second"]
    report = recording.report()
    (device,) = report["devices"]
    assert device["steady"]["basis"] == "optimizer"
    assert 25 < device["steady"]["steps"] <= 48
    assert device["unseen_ns"] >= PAUSE * 1e9
    assert "host_wait" in causes_of_findings(report)


def test_bad_set_ups_are_refused(tmp_path):
    def install(*options, status):
        variables = {"JUPYTER_DATA_DIR": tmp_path, "PYTHONPATH": ""}
        return run(COMMAND, "jupyter", *options, cwd=tmp_path, status=status, **variables).stderr

    (tmp_path / "ipykernel.py").write_text("raise ImportError")
    assert "pip install ipykernel" in install("--python", sys.executable, status=1)
    assert "cannot run ./nothing" in install("--python", "./nothing", status=1)
    assert "--name needs" in install("--name", "../x", status=2)
    assert not (tmp_path / "kernels").exists()


def test_since_takes_a_time_and_a_recording(sleepy, tmp_path):
    def since(time, path=sleepy.path, status=0):
        return gpuwhy("report", "--json", "--since", time, path, cwd=tmp_path, status=status)

    assert json.loads(since(1.5e9).stdout)["devices"] == sleepy.report()["devices"]
    later = json.loads(since(time.time() + 60).stdout)
    assert (later["verdict"], later["devices"], later["findings"]) == ("inconclusive", [], [])
    assert "seconds since 1970" in since("300", status=2).stderr
    (tmp_path / "trace.json").write_text('{"traceEvents": []}')
    assert "needs the events" in since(1.5e9, "trace.json", status=1).stderr
