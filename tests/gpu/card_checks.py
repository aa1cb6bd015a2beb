"""Questions about NVML: which card is which, what its readings are worth, and who shares it."""

import contextlib
import json
import subprocess

from driver_checks import scenario
from schedule import Unsettled
from trial import clean_environment, only_device, python

UTILIZATION_TOLERANCE = 0.15
JOB_SECONDS = 4


def card_index(trial):
    """By UUID, which stays within the GPUs that the caller was given."""
    uuids = [gpu["uuid"] for gpu in trial.machine["gpus"]][::-1]
    truth = trial.run("nvml", python("nvml_indices.py", *uuids)).facts["indices"]
    if set(truth) != set(uuids):
        raise Unsettled("NVML knows no card by these UUIDs; they may be MIG instances")
    visible = ",".join(uuid[:-4] for uuid in uuids)
    job = trial.record_bare("job", scenario("every_device"), CUDA_VISIBLE_DEVICES=visible)
    found = [device["nvidia_smi_index"] for device in trial.report(job)["devices"]]
    assert found == [truth[uuid] for uuid in uuids], f"no: {found}, where NVML has {truth}"
    if len(uuids) == 1:
        raise Unsettled("right for this GPU, but it takes two to reorder them")
    return "yes: with the GPUs reversed, and named by prefixes"


def causes_in(report):
    return {finding["cause"] for finding in report["findings"]}


def busy_share(device):
    period = device["steady"] or device
    return period["busy_ns"] / period["window_ns"]


def card_readings(trial):
    report = trial.report(trial.record_bare("job", scenario("half_busy", JOB_SECONDS)))
    device = only_device(report)
    card, busy = device["card"], busy_share(device)
    trial.note(busy=busy, **card)
    assert card["peak_memory_bytes"], "no: NVML gave no readings"
    if card["utilization"] is None:
        raise Unsettled("NVML has no utilisation for this GPU")
    answer = f"NVML's utilisation is {card['utilization']:.0%} at {busy:.0%} busy"
    assert abs(card["utilization"] - busy) < UTILIZATION_TOLERANCE, f"no: {answer}"
    assert "throttled" not in causes_in(report), "no: a kernel of one thread is called throttled"
    if card["sm_activity"] is None:
        return f"{answer}; GPM gave nothing"
    assert card["sm_activity"] < 0.05, f"no: one SM gives an activity of {card['sm_activity']:.0%}"
    return f"{answer}, and GPM's SM activity {card['sm_activity']:.1%}"


@contextlib.contextmanager
def neighbour(name):
    """An unrecorded process on the first GPU. Gives its pid, once it has a context there."""
    command = list(map(str, scenario(name, 5 * JOB_SECONDS)))
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["pid"]
        finally:
            process.kill()


def shared_card(trial):
    with neighbour("hold_context"):
        report = trial.report(trial.record_bare("beside_holder", scenario("brief_kernels")))
    device = only_device(report)
    utilization = device["card"]["utilization"]
    trial.note(brief_kernels_busy=busy_share(device), brief_kernels_utilization=utilization)
    assert "shared_gpu" not in causes_in(report), "no: an idle context is taken for work"
    if utilization is None:
        raise Unsettled("NVML has no utilisation for this GPU")

    with neighbour("half_busy") as pid:
        report = trial.report(trial.record_bare("beside_job", scenario("half_busy", JOB_SECONDS)))
    found = [finding for finding in report["findings"] if finding["cause"] == "shared_gpu"]
    assert found, "no: a working neighbour went unnoticed"
    trial.note(pids_are_the_jobs=f"Process {pid} " in " ".join(found[0]["evidence"]))
    return f"yes: a working neighbour is {found[0]['detail']}, and an idle one is no finding"
