"""Made-up jobs whose hosts' clocks disagree. generate.c describes their steps."""

import json
import re
import shutil
from collections import defaultdict

import pytest
from harness import BUILD, Recording, gpuwhy, run

MS = 1e6
LOG_LINE, COMPUTE_LINE, SAVE_LINE = 10, 11, 15
# More hosts than this are read from their summaries.
FEW = 16


def generate(folder, ranks, fault, late=0, steps=60, group=1):
    folder.mkdir(exist_ok=True)
    run(BUILD / "generate-ranks", folder, ranks, steps, fault, late, group, cwd=folder)
    return Recording(folder, None)


def blamed(report):
    return [(f["rank"], f["cause"], (f["site"] or {}).get("line")) for f in report["findings"]]


def per_step(device, figure):
    return device["collectives"][figure] / device["steady"]["steps"] / MS


def notes(report):
    return " ".join(report["capture"]["notes"])


@pytest.mark.parametrize("ranks", [2, 8, FEW + 4])
def test_the_late_rank_is_blamed_and_not_those_that_wait(tmp_path, ranks):
    report = generate(tmp_path, ranks, "logging", late=1).report()
    assert (report["verdict"], blamed(report)) == ("gpu_starved", [(1, "logging", LOG_LINE)])
    for device in report["devices"]:
        waiting = 0 if device["rank"] == 1 else 4
        assert per_step(device, "waiting_ns") == pytest.approx(waiting, abs=0.1)
        assert per_step(device, "communicating_ns") == pytest.approx(1.1, abs=0.1)
    first = report["findings"][0]
    steps = report["devices"][1]["steady"]["steps"]
    assert first["waiting_ns"] / steps / MS == pytest.approx(4 * (ranks - 1), rel=0.03)
    assert first["predicted_speedup"] == pytest.approx(10.2 / 6.2, rel=0.03)
    assert ("summaries" in notes(report)) == (ranks > FEW)


def test_waiting_is_charged_only_over_the_late_ranks_own_steady_steps(tmp_path):
    """After slow first steps, the ranks differ on where the steady state begins."""
    report = generate(tmp_path, 3, "warming", late=1).report()
    assert blamed(report) == [(1, "logging", LOG_LINE)]
    steps = [device["steady"]["steps"] for device in report["devices"]]
    assert steps[1] != steps[0]
    each = report["findings"][0]["waiting_ns"] / 2 / steps[1]
    assert each / MS == pytest.approx(3.98, rel=0.005)


def test_ranks_that_only_communicate_are_busy(tmp_path):
    report = generate(tmp_path, 8, "none").report()
    assert (report["verdict"], report["findings"]) == ("gpu_busy", [])
    assert report["ranks"]["matched"] >= 55


def test_a_rank_with_longer_kernels_is_late_though_never_idle(tmp_path):
    job = generate(tmp_path, 4, "kernels", late=2)
    report = job.report()
    assert (report["verdict"], blamed(report)) == ("gpu_starved", [(2, "peer_wait", None)])
    assert "kernels take longer" in job.text()


def test_ranks_that_take_turns_at_being_last_are_not_blamed(tmp_path):
    report = generate(tmp_path, 4, "turns", steps=400).report()
    assert report["verdict"] == "gpu_starved"
    assert blamed(report) == [(None, "peer_wait", COMPUTE_LINE)]
    # One rank in four has 4 ms more, and with even work each has 1 ms.
    assert report["findings"][0]["predicted_speedup"] == pytest.approx(10.2 / 7.2, rel=0.03)


@pytest.mark.parametrize(("ranks", "steps"), [(2, 20), (2, 60), (3, 30), (4, 60), (8, 200)])
def test_the_rank_that_happens_to_draw_the_longest_samples_is_not_late(tmp_path, ranks, steps):
    report = generate(tmp_path, ranks, "lengths", steps=steps).report()
    assert [(f["id"], f["rank"]) for f in report["findings"]] == [("uneven_work", None)]


def test_ranks_that_pause_in_turn_do_not_have_uneven_work(tmp_path):
    report = generate(tmp_path, 4, "stutters", steps=400).report()
    assert "logging" in [f["cause"] for f in report["findings"]]
    assert "uneven_work" not in [f["id"] for f in report["findings"]]


def test_a_delay_is_followed_through_a_group_to_where_it_began(tmp_path):
    report = generate(tmp_path, 8, "logging", late=5, group=4).report()
    assert blamed(report) == [(5, "logging", LOG_LINE)]
    for device in report["devices"]:
        waiting = 0 if device["rank"] == 5 else 4
        assert per_step(device, "waiting_ns") == pytest.approx(waiting, abs=0.15)


def test_a_delay_that_groups_wait_out_in_turn_is_counted_once(tmp_path):
    text = generate(tmp_path, 8, "logging", late=5, group=4).text()
    waited = re.search(r"Rank 5 is late: other ranks wait ([\d.]+) ms", text)
    assert float(waited[1]) == pytest.approx(4, abs=0.2)


def test_a_pause_before_the_kept_collectives_is_still_blamed(tmp_path):
    report = generate(tmp_path, 4, "pause", late=3, steps=5000).report()
    assert blamed(report) == [(3, "checkpoint", SAVE_LINE)]
    assert report["devices"][0]["collectives"]["waiting_ns"] == pytest.approx(10e9, rel=0.02)
    assert "last 2048 collectives" in notes(report)
    assert "could not be matched" not in notes(report)


def test_missing_ranks_are_named(tmp_path):
    job = generate(tmp_path, 8, "logging", late=2)
    for rank in (2, 6, 7):
        shutil.rmtree(tmp_path / f"node{rank}")
    report = job.report()
    assert report["ranks"]["missing"] == [{"first": 2, "last": 2}, {"first": 6, "last": 7}]
    assert "Ranks 2, 6-7 of 8 are missing" in job.text()
    assert not report["findings"]


def test_summaries_give_the_figures_that_the_events_do(tmp_path):
    job = generate(tmp_path, FEW + 4, "logging", late=9)
    brief = job.report()
    whole = json.loads(gpuwhy("report", "--json", "--whole", tmp_path).stdout)
    assert "summaries" not in notes(whole)
    assert (brief["findings"], brief["ranks"]) == (whole["findings"], whole["ranks"])
    assert brief["capture"]["events"] == whole["capture"]["events"]
    for ours, theirs in zip(brief["devices"], whole["devices"]):
        for figure in ("rank", "uuid", "window_ns", "causes", "kernels", "collectives", "trend"):
            assert ours[figure] == theirs[figure]
        assert ours["steady"]["step_ns"] == theirs["steady"]["step_ns"]
    assert len(gpuwhy("report", ".", cwd=tmp_path).stdout.splitlines()) <= 40


def test_summaries_alone_name_the_rank_and_line(tmp_path):
    job = generate(tmp_path, 4, "logging", late=2)
    for events in tmp_path.glob("*/events.gpuwhy"):
        events.unlink()
    assert blamed(job.report()) == [(2, "logging", LOG_LINE)]


@pytest.mark.parametrize("kept", [0, 100, 300, -1])
def test_events_make_up_for_a_damaged_summary(tmp_path, kept):
    job = generate(tmp_path, FEW + 1, "logging", late=2)
    before = job.report()
    summary = tmp_path / "node5/summary.gpuwhy"
    summary.write_bytes(summary.read_bytes()[:kept])
    after = job.report()
    assert after["capture"]["complete"] and after["findings"] == before["findings"]
    assert after["devices"][5]["collectives"] == before["devices"][5]["collectives"]


def test_the_export_lines_ranks_up_by_their_collectives(tmp_path):
    ends = defaultdict(list)
    for event in generate(tmp_path, 4, "logging", late=1).slices():
        if event["cat"] == "kernel" and "nccl" in event["name"]:
            ends[event["pid"]].append(event["ts"] + event["dur"])
    assert [len(times) for times in ends.values()] == [60] * 4
    assert max(max(times) - min(times) for times in zip(*ends.values())) < 100
