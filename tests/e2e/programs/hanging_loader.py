"""A loader's worker waits for a lock that is never released, and the loop for the worker."""

import os
import threading

import torch


class Samples(torch.utils.data.Dataset):
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        if index == 60:
            threading.Event().wait()  # worker
        return torch.zeros(16)


model = torch.nn.Linear(16, 4).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
print(os.getpid(), flush=True)
for batch in torch.utils.data.DataLoader(Samples(), num_workers=1):  # loop
    model(batch.cuda()).sum().backward()
    optimizer.step()
