"""A compiled model meets a new sequence length at every step. The fix pads them to one length."""

import rig
import torch
import torch._dynamo
from torch import nn

args = rig.options(__doc__, steps=25)
lengths = range(8, 8 + args.steps)
# Past this limit PyTorch would give up, and run the model uncompiled.
torch._dynamo.config.cache_size_limit = args.steps + 1
torch._dynamo.config.accumulated_cache_size_limit = args.steps + 256

model = nn.Sequential(nn.Linear(32, 64), nn.GELU(), nn.Linear(64, 32)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
# The default backend would take seconds over each length.
compiled = torch.compile(model, dynamic=False, backend="aot_eager")
watch = rig.Stopwatch()

for length in lengths:
    sequence = torch.randn(4, max(lengths) if args.fix else length, 32, device="cuda")
    output = compiled(sequence)  # planted
    torch.cuda._sleep(30_000_000)
    optimizer.zero_grad()
    output[:, :length].square().mean().backward()
    optimizer.step()
    watch.lap()
watch.report()
