"""The whole history of metrics is written out again at each step, so the job keeps slowing down."""

import json
import random
import tempfile
from pathlib import Path

import rig
import torch


def save_history(history, path):
    path.write_text(json.dumps(history, indent=2))  # planted


def fit(steps, path, save_each_step):
    model = torch.nn.Linear(32, 300).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    x = torch.randn(8, 32, device="cuda")
    history = []
    watch = rig.Stopwatch()
    for step in range(steps):
        torch.cuda._sleep(10_000_000)
        optimizer.zero_grad()
        loss = model(x).sigmoid().mean()
        loss.backward()
        optimizer.step()
        recall = [random.random() for _ in range(model.out_features)]
        history.append({"step": step, "recall": recall, "loss": loss.item()})
        if save_each_step:
            save_history(history, path)
        watch.lap()
    watch.report()
    save_history(history, path)


if __name__ == "__main__":
    args = rig.options(__doc__, steps=125)
    with tempfile.TemporaryDirectory() as folder:
        fit(args.steps, Path(folder, "history.json"), save_each_step=not args.fix)
