"""One process trains on two GPUs, with a copy of the model on each or with half of it."""

import sys

import torch
from torch import nn

front, back = (nn.Sequential(*(nn.Linear(64, 64) for _ in range(12))) for _ in range(2))
model = nn.Sequential(front, back).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
batch = torch.zeros(64, 64, device="cuda")
copies = sys.argv[1] == "copies"
if copies:
    model = nn.DataParallel(model)
else:
    back.cuda(1)
for _ in range(30):
    optimizer.zero_grad()
    output = model(batch) if copies else back(front(batch).to("cuda:1"))  # forward
    output.sum().backward()
    optimizer.step()
