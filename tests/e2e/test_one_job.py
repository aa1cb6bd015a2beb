"""A report is about one job, and says what it read and what it passed over."""

import json
import shutil
from datetime import datetime, timezone

import pytest
from cards import flowing
from harness import ROOT, gpuwhy
from timeline import busy, training
from trace_files import EPOCH, Bench, kineto
from training import run_job, script, shell_words, steps

STORED = ROOT / "tests/recordings"
DAY_US = 86_400_000_000


def report(*arguments, cwd=ROOT):
    return json.loads(gpuwhy("report", "--json", *arguments, cwd=cwd).stdout)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Three runs in one recording, of which only the second is starved."""
    folder = tmp_path_factory.mktemp("sweep")
    job = shell_words(script(folder, "train(int(sys.argv[1]), float(sys.argv[2]), 20)"))
    return run_job(folder, "sh", "-c", f"{job} 15 0; sleep 1; {job} 25 0.06; sleep 1; {job} 35 0")


def test_runs_that_follow_each_other_are_not_fused(sweep):
    whole = sweep.report()
    assert [run["reported"] for run in whole["runs"]].count(True) == 1
    assert len(whole["runs"]) == 3 and len(whole["devices"]) == 1
    assert "Passed over run" in sweep.text()
    for number, kernels in enumerate((15, 25, 35), 1):
        (device,) = report("--run", number, sweep.path)["devices"]
        assert device["kernels"] == kernels
    assert report("--run", 2, sweep.path)["verdict"] == "gpu_starved"


def test_a_limit_holds_for_every_run_of_a_sweep(sweep):
    gpuwhy("report", "--fail-if-idle", 60, sweep.path, status=3)
    gpuwhy("report", "--fail-if-idle", 60, "--run", 3, sweep.path)
    assert "3" in gpuwhy("report", "--run", 4, sweep.path, status=1).stderr


@pytest.mark.parametrize(
    "variables", [{}, {"SLURM_JOB_ID": 7, "SLURM_PROCID": 0, "SLURM_STEP_ID": 0}]
)
def test_a_retry_into_the_same_folder_is_a_job_of_its_own(tmp_path, variables):
    run_job(tmp_path, *script(tmp_path, "train(20, 0.02); sys.exit(1)"), status=1, **variables)
    retried = run_job(tmp_path, *script(tmp_path, "train(30)"), **variables).report()
    assert [device["kernels"] for device in retried["devices"]] == [30]
    assert [other["reason"] for other in retried["passed_over"]] == ["other_run"]
    assert retried["capture"]["ended"]["status"] == 0


def test_a_later_job_with_no_gpu_work_does_not_displace_the_report(tmp_path):
    recording = run_job(tmp_path, *script(tmp_path, "train(20, 0.02)"))
    saved = (recording.path / "report.txt").read_text()
    run_job(tmp_path, *script(tmp_path, "", "upload.py"))
    assert (recording.path / "report.txt").read_text() == saved
    assert steps(recording.report()) > 10
    assert "it is newer, but has no GPU work" in flowing(recording.text())


def test_a_report_names_its_input_and_the_time_of_recording(tmp_path):
    began = datetime.now(timezone.utc).replace(microsecond=0)
    run_job(tmp_path, *script(tmp_path, "train(5)"), output=None)
    (folder,) = tmp_path.glob("gpuwhy-*")
    (read,) = report(cwd=tmp_path)["inputs"]
    recorded = datetime.strptime(read["recorded"], "%Y-%m-%dT%H:%M:%S%z")
    assert folder.name in read["path"] and began <= recorded <= datetime.now(timezone.utc)
    for form in ((), ("--html", "-")):
        assert folder.name in gpuwhy("report", *form, cwd=tmp_path).stdout
    assert f"{recorded.astimezone():%Y-%m-%d}" in gpuwhy("diff", folder, folder).stdout
    assert folder.name in gpuwhy("export", cwd=tmp_path).stdout


def test_traces_from_different_days_are_not_ranks(tmp_path):
    bench = Bench(tmp_path)
    bench.write(kineto(training()), "log/a.pt.trace.json")
    bench.write(kineto(busy(), EPOCH + DAY_US), "log/b.pt.trace.json")
    result = report(tmp_path / "log")
    assert (len(result["devices"]), result["verdict"]) == (1, "gpu_busy")
    assert result["passed_over"][0]["path"].endswith("a.pt.trace.json")
    assert result["inputs"][0]["recorded"].startswith("2023-11-15")


def test_unrelated_recordings_in_one_folder_are_not_ranks(tmp_path):
    for name in ("h200-healthy", "h200-one-worker", "h200-c-program"):
        shutil.copy(STORED / f"{name}.gpuwhy", tmp_path)
    result = report(tmp_path)
    assert (len(result["devices"]), len(result["passed_over"])) == (1, 2)


@pytest.mark.parametrize("pattern", ["part-*", "events.gpuwhy"])
def test_a_missing_file_is_named(tmp_path, pattern):
    copy = shutil.copytree(STORED / "format-4-capped", tmp_path / "recording")
    missing = sorted(copy.glob(f"*/{pattern}"))[0]
    missing.unlink()
    said = gpuwhy("report", copy, status=None)
    assert missing.name in "".join((said.stdout + said.stderr).split())


def test_a_driver_that_scores_each_trial_on_the_gpu_does_not_join_them(tmp_path):
    trial = [str(word) for word in script(tmp_path, "time.sleep(0.5); train(30, 0, 20)")]
    body = f"import subprocess\nfor _ in range(3): subprocess.run({trial}); train(1, 0, 0.05)"
    whole = run_job(tmp_path, *script(tmp_path, body, "driver.py")).report()
    assert len(whole["runs"]) >= 3 and len(whole["devices"]) == 1
    assert whole["devices"][0]["kernels"] <= 33


def test_a_rank_s_brief_first_process_does_not_split_the_ranks(tmp_path):
    brief = shell_words(script(tmp_path, "train(1)", "prepare.py"))
    body = """
        train(1)
        open(os.environ["RANK"], "w")
        while not (os.path.exists("0") and os.path.exists("1")):
            time.sleep(0.01)
        train(40)
    """
    job = shell_words(script(tmp_path, body))
    first = f"while [ ! -e 1 ]; do sleep 0.1; done; RANK=0 {brief}; sleep 1; RANK=0 {job}"
    command = f"RANK=1 CUDA_VISIBLE_DEVICES=1 {job} & {first}; wait"
    whole = run_job(tmp_path, "sh", "-c", command, GPUSIM_DEVICES=2).report()
    assert sorted((it["rank"], it["kernels"]) for it in whole["devices"]) == [(0, 41), (1, 41)]


def test_ranks_in_file_names_are_one_job_unless_days_apart(tmp_path):
    bench = Bench(tmp_path)
    first = bench.write(kineto(training()), "rank0.json")
    assert (
        len(report(first, bench.write(kineto(busy(), EPOCH + 10**6), "rank1.json"))["devices"]) == 2
    )
    assert (
        len(report(first, bench.write(kineto(busy(), EPOCH + DAY_US), "rank1.json"))["devices"])
        == 1
    )
