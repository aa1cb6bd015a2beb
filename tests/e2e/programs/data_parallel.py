"""DataParallel, with a loss that takes as many milliseconds as the argument says."""

import sys

import torch

MILLISECOND = 1_000_000


class Model(torch.nn.Linear):
    def forward(self, batch):
        torch.cuda._sleep(30 * MILLISECOND)
        return super().forward(batch)


model = torch.nn.DataParallel(Model(32, 32).cuda())
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
batch = torch.zeros(64, 32, device="cuda")
for _ in range(20):
    output = model(batch)  # split
    torch.cuda._sleep(int(sys.argv[1]) * MILLISECOND)
    output.sum().backward()
    optimizer.step()
    torch.cuda.synchronize()
