"""Launch-bound training, with logging, evaluation, checkpoints and one stall.

Usage: phased_job.py EPOCHS [STEPS]. It prints what it did and how long that took, as JSON.
"""

import json
import sys
import time
from collections import Counter

import torch
from torch import nn

WIDTH = 128
EPOCHS = int(sys.argv[1])
STEPS = int(sys.argv[2]) if sys.argv[2:] else 4000
LOG_EVERY = 50
STALL_SECONDS = 1

layers = [layer for _ in range(4) for layer in (nn.Linear(WIDTH, WIDTH), nn.ReLU())]
model = nn.Sequential(*layers).cuda()
optimizer = torch.optim.AdamW(model.parameters())
history = torch.zeros(12_000_000)
rows = torch.zeros(32, WIDTH)
seconds = Counter()


def train_step(step, log):
    batch = rows.cuda()
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(batch), batch)
    loss.backward()
    optimizer.step()
    if step % LOG_EVERY == 0:
        print(loss.item(), json.dumps(list(range(40_000))), file=log, flush=True)


@torch.no_grad()
def evaluate():
    return sum(nn.functional.mse_loss(model(rows.cuda()), model(rows.cuda())) for _ in range(STEPS))


def save():
    for _ in range(5):
        torch.save({"model": model.state_dict(), "history": history}, "last.pt")


def timed(phase, action):
    start = time.monotonic()
    action()
    seconds[phase] += time.monotonic() - start


def train_epoch(epoch):
    with open("train.log", "w") as log:
        for step in range(STEPS):
            train_step(step, log)
            if (epoch, step) == (EPOCHS - 1, STEPS // 2):
                time.sleep(STALL_SECONDS)  # stall


for epoch in range(EPOCHS):
    timed("training", lambda epoch=epoch: train_epoch(epoch))
    timed("evaluation", evaluate)
    timed("checkpoint", save)
print(json.dumps({"steps": EPOCHS * STEPS, "epochs": EPOCHS, "seconds": seconds}))
