"""TensorBoard gets a histogram of every parameter at every step."""

import tempfile

import rig
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter


def log_weights(writer, model, step):
    for name, parameter in model.named_parameters():
        writer.add_histogram(name, parameter, step)  # planted


def train(writer, steps, histogram_every):
    layers = [layer for _ in range(8) for layer in (nn.Linear(192, 192), nn.SiLU())]
    model = nn.Sequential(*layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    noise = torch.randn(32, 192, device="cuda")
    watch = rig.Stopwatch()
    for step in range(steps):
        torch.cuda._sleep(12_000_000)
        loss = nn.functional.mse_loss(model(noise), noise)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % histogram_every == 0:
            log_weights(writer, model, step)
        watch.lap()
    watch.report()


if __name__ == "__main__":
    args = rig.options(__doc__, steps=55)
    with tempfile.TemporaryDirectory() as runs, SummaryWriter(runs) as board:
        train(board, args.steps, 1000 if args.fix else 1)
