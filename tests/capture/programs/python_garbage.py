"""Spends its time collecting garbage, and then as long again not doing so."""

import gc
import os
import time

nodes = [[number] for number in range(300_000)]
os.write(1, b"collecting\n")
until = time.process_time() + 0.3
while time.process_time() < until:
    gc.collect()  # collect
os.write(1, b"counting\n")
gc.disable()
until = time.process_time() + 0.3
while time.process_time() < until:
    sum(range(100_000))  # count
os.write(1, b"done\n")
