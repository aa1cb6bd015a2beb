"""The progress bar's line takes most of the time, but only because it waits for a busy GPU."""

import rig
import torch
from tqdm import trange

args = rig.options(__doc__, steps=30)
model = torch.nn.Linear(64, 64).cuda()
optimizer = torch.optim.AdamW(model.parameters())
x = torch.randn(32, 64, device="cuda")
watch = rig.Stopwatch()

bar = trange(args.steps)
for _ in bar:
    torch.cuda._sleep(100_000_000)
    loss = (model(x) - x).abs().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    watch.lap()
    bar.set_description(f"loss {loss.item():.3f}")  # innocent
watch.report()
