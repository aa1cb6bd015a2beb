"""Questions about gpuwhy beside torch.profiler."""

import json
import statistics

from harness import union_length
from trial import check_capture, kernels_named, only_device, python

# The two figures come from different runs, each with its own recorder's overhead.
IDLE_SHARE_TOLERANCE = 0.05


def kineto_events(job):
    return json.loads((job.folder / "kineto.json").read_text())["traceEvents"]


def typical_step(source, events):
    """Medians over the steps, each of which begins with a spin kernel and has only kernels."""
    starts = [kernel["ts"] for kernel in kernels_named(events, "spin_kernel")]
    assert len(starts) > 1, f"{source} got the kernels of {len(starts)} steps"
    spans = [(kernel["ts"], kernel["ts"] + kernel["dur"]) for kernel in kernels_named(events, "")]
    steps = list(zip(starts, starts[1:]))
    busy = statistics.median(
        union_length(span for span in spans if begin <= span[0] < end) for begin, end in steps
    )
    length = statistics.median(end - begin for begin, end in steps)
    return {"steps": len(starts), "step_us": length, "busy_us": busy, "idle": 1 - busy / length}


def against_profiler(trial):
    """Also shows whether the flush at exit is complete beside PyTorch's own teardown."""
    recorded = trial.record("gpuwhy", python("torch_steps.py", "plain"), "preload")
    report = trial.report(recorded)
    profiled = trial.run("profiler", python("torch_steps.py", "profiled"))
    bare = profiled.facts["bare_launch_ns"]
    added = {job.folder.name: job.facts["launch_ns"] - bare for job in (recorded, profiled)}
    trial.note(bare_operator_ns=bare, added_per_operator_ns=added)
    ours = typical_step("gpuwhy", trial.events(recorded))
    theirs = typical_step("torch.profiler", kineto_events(profiled))
    trial.note(gpuwhy=ours, profiler=theirs)
    check_capture(report)
    assert ours["steps"] == recorded.facts["steps"], f"only {ours['steps']} steps were recorded"
    answer = f"idle {ours['idle']:.1%} against {theirs['idle']:.1%}; to an operator's {bare} ns"
    answer += f" gpuwhy adds {added['gpuwhy']}, torch.profiler {added['profiler']}"
    assert abs(ours["idle"] - theirs["idle"]) < IDLE_SHARE_TOLERANCE, answer
    return answer


def profiler_midway(trial):
    job = trial.record("job", python("torch_steps.py", "profiled_midway"), "preload")
    report = trial.report(job)
    only_device(report)
    part = job.facts["steps_per_part"]
    ours = typical_step("gpuwhy", trial.events(job))
    trial.note(steps_per_part=part, gpuwhy=ours)
    theirs = typical_step("torch.profiler", kineto_events(job))
    trial.note(profiler=theirs)
    assert theirs["steps"] == part, f"torch.profiler got {theirs['steps']} of its {part} steps"
    # A mix-up of the two clients' clocks would scale the profiler's times.
    assert 0.75 < theirs["busy_us"] / ours["busy_us"] < 1.33, "the two disagree on kernel times"
    assert ours["steps"] >= part, f"gpuwhy kept {ours['steps']} of the {part} steps before it"
    admits = any("profiler" in note for note in report["capture"]["notes"])
    assert admits or ours["steps"] == 3 * part, "gpuwhy lost steps, and its report does not say so"
    return f"torch.profiler got all of its steps; gpuwhy kept {ours['steps']} of {3 * part}"
