"""Each step prints a few kilobytes to a pipe that drains as slowly as a distant terminal."""

import fcntl
import os
import subprocess
import sys

import rig
import torch

F_SETPIPE_SZ = 1031
TERMINAL = "import os, time\nwhile os.read(0, 4096): time.sleep(0.015)"


def train(steps, print_every):
    model = torch.nn.Linear(128, 400).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    x, y = torch.randn(64, 128, device="cuda"), torch.rand(64, 400, device="cuda")
    watch = rig.Stopwatch()
    for step in range(steps):
        torch.cuda._sleep(10_000_000)
        optimizer.zero_grad()
        by_class = (model(x) - y).square().mean(dim=0)
        loss = by_class.mean()
        loss.backward()
        optimizer.step()
        if step % print_every == 0:
            columns = " ".join(f"class_{i:03}={v:20.6e}" for i, v in enumerate(by_class.tolist()))
            print(f"step {step} loss {loss.item():.4f} {columns}", flush=True)  # planted
        watch.lap()
    watch.report()


def main():
    args = rig.options(__doc__, steps=55)
    with subprocess.Popen([sys.executable, "-c", TERMINAL], stdin=subprocess.PIPE) as terminal:
        # A terminal's buffer is this small.
        fcntl.fcntl(terminal.stdin, F_SETPIPE_SZ, 4096)
        original = os.dup(1)
        os.dup2(terminal.stdin.fileno(), 1)
        try:
            train(args.steps, 1000 if args.fix else 1)
        finally:
            os.dup2(original, 1)


if __name__ == "__main__":
    main()
