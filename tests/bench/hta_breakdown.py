"""Prints HolisticTraceAnalysis's temporal and idle-time breakdown of a folder, as JSON."""

import json
import sys
import time

from hta.trace_analysis import TraceAnalysis

started = time.perf_counter()
analysis = TraceAnalysis(trace_dir=sys.argv[1])
(temporal,) = analysis.get_temporal_breakdown(visualize=False).to_dict("records")
by_stream, _ = analysis.get_idle_time_breakdown(ranks=[temporal["rank"]], visualize=False)
figures = {
    "window_us": temporal["kernel_time(us)"],
    "idle_us": temporal["idle_time(us)"],
    "idle_on_streams_us": float(by_stream["idle_time"].sum()),
    "seconds": time.perf_counter() - started,
}
print(json.dumps(figures))
