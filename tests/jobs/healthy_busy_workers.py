"""The workers read and unpack megabytes for each batch, and prefetching hides all of it."""

import tempfile

import numpy as np
import rig
import torch
from torch.utils.data import DataLoader, Dataset

BATCH_SIZE = 3


class Scans(Dataset):
    def __init__(self, path, length):
        self.path, self.length = path, length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        with np.load(self.path) as archive:
            return archive["scan"][index % 512]  # innocent


def train(loader):
    model = torch.nn.Linear(256, 256).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    watch = rig.Stopwatch()
    for rows in loader:
        rows = rows.cuda(non_blocking=True)
        torch.cuda._sleep(80_000_000)
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(rows), rows).backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    args = rig.options(__doc__, steps=35)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez_compressed(file.name, scan=np.random.rand(512, 256).astype(np.float32))
        scans = Scans(file.name, args.steps * BATCH_SIZE)
        train(DataLoader(scans, BATCH_SIZE, num_workers=2, pin_memory=True))
