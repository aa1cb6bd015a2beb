"""Times a program's whole loop, and writes the result to stopwatch.json at exit.

It wraps nothing, so none of its frames stands between a program and the library that it calls.
"""

from __future__ import annotations

import atexit
import json
import time
from collections import defaultdict
from pathlib import Path

laps: dict[str, list[float]] = defaultdict(list)
last_time: float | None = None
work_done = 0
progress: list[tuple[float, int]] = []


def lap(phase: str, work: int = 0) -> None:
    """Books the time since the last call. The first call ends the warm-up and books nothing."""
    global last_time, work_done
    now = time.perf_counter()
    if last_time is None:
        atexit.register(write)
    else:
        laps[phase].append(now - last_time)
        work_done += work
    progress.append((now, work_done))
    last_time = now


def write() -> None:
    phases = {name: {"count": len(times), "seconds": sum(times)} for name, times in laps.items()}
    seconds = sum(map(sum, laps.values()))
    result = {"seconds": seconds, "work": work_done, "phases": phases, "progress": progress}
    Path("stopwatch.json").write_text(json.dumps(result) + "\n")
