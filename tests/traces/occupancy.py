"""Compares each kernel's occupancy in an export with the figure that Kineto wrote in the trace."""

import gzip
import json
import subprocess
from collections import defaultdict

OCCUPANCY_TOLERANCE = 1.0
THEIRS = "est. achieved occupancy %"
OURS = "occupancy bound %"
# Kineto gives 0 for a kernel that opted in to more than the default limit of 48 KiB. The driver's
# own 1 KiB counts towards that.
LARGE_SHARED_BYTES = 47 * 1024


def kernels_by_launch(data):
    """The arguments of each kernel. Those of a graph share a launch, and are in order of time."""
    trace = json.loads(data.decode(errors="replace"), strict=False)
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    kernels = [event for event in events if str(event.get("cat")).lower() == "kernel"]
    launches = defaultdict(list)
    for kernel in sorted(kernels, key=lambda event: event["ts"]):
        arguments = kernel["args"]
        resources = (arguments.get("registers per thread"), arguments.get("shared memory"))
        launch = (arguments["correlation"] or None, arguments["stream"], kernel["name"])
        launches[launch, resources].append(arguments)
    return launches


def compare_occupancy(command, path):
    """Returns the difference for each kernel, in points, and the faults."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if THEIRS.encode() not in data:
        return [], []
    export = subprocess.run([command, "export", "-o", "-", path], capture_output=True, check=True)
    exported = kernels_by_launch(export.stdout)
    differences, missing = [], 0
    for launch, kernels in kernels_by_launch(data).items():
        ours = [arguments[OURS] for arguments in exported[launch] if OURS in arguments]
        missing += abs(len(kernels) - len(ours))
        differences += [
            abs(occupancy - theirs[THEIRS])
            for occupancy, theirs in zip(ours, kernels)
            if theirs[THEIRS] or theirs["shared memory"] < LARGE_SHARED_BYTES
        ]
    return differences, [f"{missing} kernels have no occupancy"] if missing else []
