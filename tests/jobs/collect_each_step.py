"""A clean-up hook runs the garbage collector after every step, to be safe."""

import gc

import rig
import torch


def free_memory():
    gc.collect()  # planted


def train(steps, after_step):
    model = torch.nn.GRUCell(32, 32).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    x = torch.randn(8, 32, device="cuda")
    for _ in range(steps):
        torch.cuda._sleep(25_000_000)
        optimizer.zero_grad()
        model(x).sum().backward()
        optimizer.step()
        for hook in after_step:
            hook()


if __name__ == "__main__":
    args = rig.options(__doc__, steps=30)
    watch = rig.Stopwatch()
    train(args.steps, [watch.lap] if args.fix else [free_memory, watch.lap])
    watch.report()
