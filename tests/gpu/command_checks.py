"""Whether the commands that read the machine or a running job work on it."""

import json
import subprocess

from driver_checks import scenario
from harness import eventually
from trial import clean_environment

JOB_SECONDS = 20
IDLE_SHARE = "gpuwhy_idle_ratio"


def doctor(trial):
    job = trial.run("doctor", (trial.binaries / "gpuwhy", "doctor", "--json"))
    results = json.loads((job.folder / "stdout.txt").read_text())
    trial.note(**results)
    assert not results["problems"], f"no: it finds {[each['id'] for each in results['problems']]}"
    listed = {gpu["uuid"] for gpu in results["gpus"]}
    assert listed >= {gpu["uuid"] for gpu in trial.machine["gpus"]}, f"no: it lists {listed}"
    assert results["capture"]["records"], "no: it says that gpuwhy cannot record"
    return f"yes: no problem, and device times are {results['capture']['device_times']}"


def top(trial):
    gpuwhy, recording = trial.binaries / "gpuwhy", trial.folder / "recording"
    metrics = trial.folder / "metrics.prom"
    command = (gpuwhy, "run", "-o", recording, "--", *scenario("half_busy", str(JOB_SECONDS)))
    environment = {**clean_environment(), "GPUWHY_CUPTI": trial.machine["cupti"] or ""}

    def idle_shares():
        once = (gpuwhy, "top", "--once", "--prometheus", metrics, recording)
        subprocess.run(once, env=environment, capture_output=True)
        lines = metrics.read_text().splitlines() if metrics.exists() else []
        return [float(line.split()[-1]) for line in lines if line.startswith(IDLE_SHARE)]

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **quiet) as job:
        try:
            (idle,) = eventually(idle_shares)
        finally:
            job.terminate()
    trial.note(idle=idle)
    # The job sleeps for as long as its kernels run, and a loaded host only adds to that.
    assert 0.45 < idle < 1, f"no: a job that is half idle shows as {idle:.0%} idle"
    return f"yes: a job that is half idle shows as {idle:.0%} idle"
