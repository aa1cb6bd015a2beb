"""Like a notebook: long pauses come before and after a training loop that keeps the GPU busy."""

import io
import time

import rig
import torch

args = rig.options(__doc__, steps=30)

# %% Build the model and try it out.
model = torch.nn.Linear(512, 512).cuda()
optimizer = torch.optim.Adam(model.parameters())
x = torch.randn(64, 512, device="cuda")
print(model(x).shape)
time.sleep(1.5)  # innocent

# %% Train.
watch = rig.Stopwatch()
for _ in range(args.steps):
    torch.cuda._sleep(60_000_000)
    optimizer.zero_grad()
    loss = torch.nn.functional.mse_loss(model(x), x)
    loss.backward()
    optimizer.step()
    watch.lap()
watch.report()
time.sleep(1)

# %% Keep the result.
torch.save(model.state_dict(), io.BytesIO())
print(loss.item())
