"""Runs code objects that differ only deep in their line tables, each where the last one was freed.

Prints the line of each one's write, and how many addresses there were.
"""

import json
import os

sink = os.open("reuse.probe", os.O_WRONLY | os.O_CREAT)
HEAD = "x = 1\n" * 20
lines, addresses = [], set()


def run(blank_lines):
    code = compile(HEAD + "\n" * blank_lines + "os.write(sink, b'x')\n", "/generated.py", "exec")
    addresses.add(id(code))
    exec(code)
    lines.append(HEAD.count("\n") + blank_lines + 1)


for turn in range(200):
    run(3 + turn % 7)
print(json.dumps({"lines": lines, "addresses": len(addresses)}))
