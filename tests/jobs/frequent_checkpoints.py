"""The model and the optimizer's state are saved every few steps, while the GPU waits."""

import os
import tempfile
from dataclasses import dataclass

import rig
import torch
from torch import nn


@dataclass
class Config:
    steps: int
    save_every: int
    out_dir: str
    width: int = 1024


def save_checkpoint(config, model, optimizer, step):
    state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
    torch.save(state, os.path.join(config.out_dir, f"step-{step}.pt"))  # planted


def train(config):
    model = nn.Sequential(*(nn.Linear(config.width, config.width) for _ in range(4))).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    x = torch.randn(8, config.width, device="cuda")
    watch = rig.Stopwatch()
    for step in range(config.steps):
        torch.cuda._sleep(10_000_000)
        model(x).norm().backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % config.save_every == 2:
            save_checkpoint(config, model, optimizer, step)
        watch.lap()
    watch.report()


if __name__ == "__main__":
    args = rig.options(__doc__, steps=75)
    with tempfile.TemporaryDirectory() as folder:
        train(Config(args.steps, save_every=50 if args.fix else 5, out_dir=folder))
