"""A tqdm bar counts samples, and is redrawn for every one of them."""

import rig
import torch
from tqdm import tqdm

BATCH_SIZE = 256
args = rig.options(__doc__, steps=65)

model = torch.nn.Linear(100, 5).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.05)
criterion = torch.nn.CrossEntropyLoss(reduction="none")
inputs = torch.randn(BATCH_SIZE, 100, device="cuda")
labels = torch.randint(5, (BATCH_SIZE,), device="cuda")
watch = rig.Stopwatch()

with tqdm(total=args.steps * BATCH_SIZE, unit="sample") as bar:
    for step in range(args.steps):
        torch.cuda._sleep(10_000_000)
        losses = criterion(model(inputs), labels)
        optimizer.zero_grad()
        losses.mean().backward()
        optimizer.step()
        values = losses.tolist()
        if not args.fix:
            for value in values:
                bar.set_postfix(step=step, loss=value)  # planted
        bar.update(BATCH_SIZE)
        watch.lap()
watch.report()
