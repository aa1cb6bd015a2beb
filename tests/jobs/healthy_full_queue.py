"""Launch calls are slow, because the host is so far ahead that the GPU's queue is full."""

import rig
import torch


def main():
    args = rig.options(__doc__, steps=30)
    state = torch.randn(256, 256, device="cuda")
    gain = torch.ones(256, device="cuda", requires_grad=True)
    optimizer = torch.optim.SGD([gain], lr=1e-3)
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        for _layer in range(150):
            torch.cuda._sleep(500_000)
            state = state.tanh()  # innocent
        optimizer.zero_grad()
        (state * gain).mean().backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
