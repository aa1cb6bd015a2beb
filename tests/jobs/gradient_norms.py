"""Hand-written gradient clipping reads each parameter's norm back to the host."""

import rig
import torch
from torch import nn

EXPERTS = 500


def norm_on_host(gradients):
    squares = 0.0
    for gradient in gradients:
        squares += gradient.norm().item() ** 2  # planted
    return squares**0.5


def norm_on_device(gradients):
    return torch.stack([gradient.norm() for gradient in gradients]).norm()


def main():
    args = rig.options(__doc__, steps=45)
    total_norm = norm_on_device if args.fix else norm_on_host
    experts = [nn.Parameter(torch.randn(32, 32, device="cuda")) for _ in range(EXPERTS)]
    optimizer = torch.optim.SGD(experts, lr=0.01)
    tokens = torch.randn(EXPERTS, 4, 32, device="cuda")
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        torch.cuda._sleep(30_000_000)
        optimizer.zero_grad()
        torch.bmm(tokens, torch.stack(experts)).square().mean().backward()
        gradients = [expert.grad for expert in experts]
        torch._foreach_div_(gradients, 1 + total_norm(gradients))
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
