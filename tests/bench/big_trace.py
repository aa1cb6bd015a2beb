"""Writes a large Kineto trace: big_trace.py OUTPUT COPIES [SAMPLE].

It is the sample's events, repeated one after another. With no sample, it is a made-up job of about
81 MB a copy.
"""

import gzip
import re
import sys
from pathlib import Path

OPERATORS = 75_000
EVENTS_START = re.compile(rb'"traceEvents":\s*\[')
EVENTS_END = re.compile(rb"\}\s*\]\s*(,\s*\"\w+\":[^\[\]]*)?\}\s*$")
SHIFTED = re.compile(rb'("ts": |"correlation": |"ph": "[sf]", "id": )(\d+)')

OPERATOR = """
  {{"ph": "X", "cat": "cpu_op", "name": "aten::op{kind}", "pid": 9, "tid": 9, "ts": {ts}, "dur": 20,
    "args": {{"External id": {n}, "Input Dims": [[400, 14, 14, 14], [], [], []],
      "Input type": ["float", "ScalarList", "ScalarList", "Scalar"],
      "Concrete Inputs": ["", "[400, 14, 14, 14]", "[196, 78400, 14, 1]", "0"]}}}},
  {{"ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 9, "tid": 9,
    "ts": {launch}, "dur": 6, "args": {{"External id": {n}, "cbid": 211, "correlation": {n}}}}},
  {{"ph": "s", "id": {n}, "pid": 9, "tid": 9, "ts": {launch}, "cat": "ac2g", "name": "ac2g"}},
  {{"ph": "X", "cat": "kernel", "name": "void at::native::elementwise_kernel<128, {kind}>(int)",
    "pid": 0, "tid": 7, "ts": {start}, "dur": 12,
    "args": {{"External id": {n}, "queued": 0, "device": 0, "context": 1, "stream": 7,
      "correlation": {n}, "registers per thread": 16, "shared memory": 0, "blocks per SM": 0.25,
      "grid": [27, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": 2}}}}"""


def made_up_trace():
    events = []
    for n in range(1, OPERATORS):
        ts = 1_700_000_000_000_000 + 30 * n
        events.append(OPERATOR.format(n=n, kind=n % 500, ts=ts, launch=ts + 8, start=ts + 18))
    return ('{"schemaVersion": 1, "traceEvents": [' + ",".join(events) + "]}").encode()


def main(output, copies, sample=None):
    text = gzip.decompress(Path(sample).read_bytes()) if sample else made_up_trace()
    first = EVENTS_START.search(text).end()
    last = EVENTS_END.search(text, max(first, len(text) - 4096)).start() + 1
    pieces = SHIFTED.split(text[first:last])
    keys, numbers = pieces[1::3], [int(number) for number in pieces[2::3]]
    times = [number for key, number in zip(keys, numbers) if key == b'"ts": ']
    ids = [number for key, number in zip(keys, numbers) if key != b'"ts": ']
    length, id_count = max(times) - min(times) + 1000, max(ids) + 1
    strides = [length if key == b'"ts": ' else id_count for key in keys]
    with open(output, "wb") as file:
        file.write(text[:first])
        for copy in range(int(copies)):
            pieces[2::3] = [b"%d" % (n + copy * stride) for n, stride in zip(numbers, strides)]
            file.write(b"," * bool(copy) + b"".join(pieces))
        file.write(text[last:])


if __name__ == "__main__":
    main(*sys.argv[1:])
