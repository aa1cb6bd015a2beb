"""The Chrome trace."""

import gzip
import json
import os
import sys
from collections import defaultdict

import pytest
from harness import PROGRAMS, gpuwhy, marked_line, record


def span(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event["dur"] * 1000)


def by_track(events):
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append(event)
    return tracks


def check_well_formed(events):
    tracks = by_track(events)
    named = {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
    assert set(tracks) <= named
    for slices in tracks.values():
        spans = sorted(map(span, slices))
        assert all(start <= end for start, end in spans)
        assert all(left[1] <= right[0] for left, right in zip(spans, spans[1:]))

    arrows = defaultdict(dict)
    for event in events:
        if event["ph"] in "sf":
            time = round(event["ts"] * 1000)
            candidates = tracks[event["pid"], event["tid"]]
            (holder,) = (e for e in candidates if span(e)[0] <= time < span(e)[1])
            arrows[event["id"]][event["ph"]] = holder
    for arrow in arrows.values():
        assert arrow["s"]["args"]["correlation"] == arrow["f"]["args"]["correlation"]
    return arrows


def test_tracks_and_arrows_agree_with_the_report(sleepy):
    events = sleepy.events()
    (device,) = sleepy.report()["devices"]
    arrows = check_well_formed(events)
    kernels = [event for event in events if event.get("cat") == "kernel"]
    assert len(kernels) == device["kernels"] == 20
    launches = [a["s"]["name"] for a in arrows.values() if a["f"]["cat"] == "kernel"]
    assert launches == ["cuLaunchKernel"] * 20

    gaps = [event for event in events if event.get("cat") == "idle"]
    assert sum(end - start for start, end in map(span, gaps)) == device["idle_ns"]
    label = f"host_wait faults.c:{marked_line(PROGRAMS / 'faults.c', 'sleep')}"
    assert sum(gap["name"] == label for gap in gaps) >= 15


def test_each_thread_has_a_track(faults, tmp_path):
    events = record(faults["bypass"], "prefetch", cwd=tmp_path, sim=True).events()
    check_well_formed(events)
    threads = {
        name: {e["tid"] for e in events if e["name"] == name}
        for name in ("pread", "cuLaunchKernel")
    }
    assert len(threads["pread"]) == len(threads["cuLaunchKernel"]) == 1
    assert threads["pread"] != threads["cuLaunchKernel"]


def test_from_and_to_cut_the_run(sleepy):
    kernels = [event for event in sleepy.slices() if event["cat"] == "kernel"]
    start, end = span(kernels[5])[0] + 500_000, span(kernels[9])[1]
    events = sleepy.events("--from", f"{start / 1e9:.9f}", "--to", f"{end / 1e6:.6f}ms")
    check_well_formed(events)
    slices = [event for event in events if event["ph"] == "X"]
    assert sum(event["cat"] == "kernel" for event in slices) == 5
    assert min(span(event)[0] for event in slices) == start
    assert max(span(event)[1] for event in slices) == end


def test_a_range_with_nothing_in_it_is_mentioned(sleepy):
    result = gpuwhy("export", "--from", "2h", sleepy.path)
    assert "nothing was recorded" in result.stderr
    assert not by_track(json.loads(result.stdout)["traceEvents"])


def test_a_gz_name_gives_the_same_trace_gzipped(sleepy, tmp_path):
    gpuwhy("export", "-o", tmp_path / "trace.json", sleepy.path)
    gpuwhy("export", "-o", tmp_path / "trace.json.gz", sleepy.path)
    packed = (tmp_path / "trace.json.gz").read_bytes()
    assert gzip.decompress(packed) == (tmp_path / "trace.json").read_bytes()


ODD = b'"\\\x01\x1b[31m\n\xff\xc0\xe6\x95\xb0'
ODD_DECODED = '"\\\x01\x1b[31m\n\ufffd\ufffd数'


def test_any_bytes_in_a_kernel_name_give_valid_json(faults, tmp_path):
    name = os.fsdecode(b"spin_kernel" + ODD)
    recording = record(faults["hooked"], "sleep", cwd=tmp_path, sim=True, KERNEL_NAME=name)
    names = {event["name"] for event in recording.slices() if event["cat"] == "kernel"}
    assert names == {"spin_kernel" + ODD_DECODED}


def test_any_bytes_in_a_path_give_valid_json(tmp_path):
    script = tmp_path / os.fsdecode(ODD + b".py")
    script.write_text("open(__file__ + '.log', 'w').write('x' * 100000)\n")
    recording = record(sys.executable, script, cwd=tmp_path)
    (write,) = (e for e in recording.slices() if e["args"].get("bytes") == 100000)
    assert write["args"]["file"] == f"{tmp_path}/{ODD_DECODED}.py"
    assert write["args"]["target"] == f"{tmp_path}/{ODD_DECODED}.py.log"
    assert "\x1b" not in recording.text()


@pytest.mark.parametrize("output", ["missing/trace.json", "/dev/full"])
def test_an_output_that_cannot_be_written_is_named(sleepy, tmp_path, output):
    assert output in gpuwhy("export", "-o", output, sleepy.path, cwd=tmp_path, status=1).stderr


def test_the_recording_is_never_overwritten(sleepy):
    (events,) = sleepy.path.glob("*/events.gpuwhy")
    before = events.read_bytes()
    gpuwhy("export", "-o", events, sleepy.path, status=2)
    assert events.read_bytes() == before
