"""checked_loop.py WAY SECONDS: repeats one computation, and counts the results that differ."""

import json
import sys
import time

from logging_loop import cuda_graph, torch_compile, with_jax

BATCHES_PER_EPOCH = 200


def eager():
    import torch

    values = torch.ones(1024, 1024, device="cuda")
    return lambda: torch.tanh(values @ values + 1) * 2


def with_workers():
    """Each epoch forks new workers, and so some forks meet a switch."""
    import torch

    samples = torch.ones(BATCHES_PER_EPOCH * 8, 256)
    loader = torch.utils.data.DataLoader(samples, 8, num_workers=2, pin_memory=True)
    batches = (batch for _ in iter(int, 1) for batch in loader)
    return lambda: next(batches).cuda(non_blocking=True) * 2


def main():
    ways = (eager, cuda_graph, torch_compile, with_jax, with_workers)
    run_step = {way.__name__: way for way in ways}[sys.argv[1]]()
    results = [float(run_step().sum())]
    until = time.monotonic() + float(sys.argv[2])
    while time.monotonic() < until:
        results.append(float(run_step().sum()))
        # Keeps the recording small enough to export.
        time.sleep(0.001)
    wrong = len(results) - results.count(results[0])
    print(json.dumps({"steps": len(results), "wrong_results": wrong}))


if __name__ == "__main__":
    main()
