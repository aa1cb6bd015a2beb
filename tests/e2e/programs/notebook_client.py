"""Runs the cells on its standard input, a JSON list, in the kernel named `gpuwhy`, and prints what
each showed. A number in place of a cell is a pause; a list is a command to run meanwhile."""

import json
import subprocess
import sys
import time

from jupyter_client.manager import KernelManager


def execute(client, cell):
    shown = []

    def keep(message):
        content = message["content"]
        shown.append(content.get("text") or content.get("data", {}).get("text/html", ""))
        shown.extend(content.get("traceback", []))

    client.execute_interactive(cell, output_hook=keep, timeout=150)
    return "".join(shown)


def perform(client, step):
    if isinstance(step, str):
        return execute(client, step)
    if isinstance(step, list):
        return subprocess.run(step, capture_output=True, text=True, check=True).stdout
    return time.sleep(step)


manager = KernelManager(kernel_name="gpuwhy", transport="ipc", ip="kernel")
manager.start_kernel(stdout=sys.stderr)
client = manager.client()
try:
    client.start_channels()
    client.wait_for_ready(timeout=150)
    print(json.dumps([perform(client, step) for step in json.load(sys.stdin)]))
finally:
    client.stop_channels()
    manager.shutdown_kernel()
