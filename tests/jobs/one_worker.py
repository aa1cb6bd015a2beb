"""One DataLoader worker computes every spectrogram, while other cores have nothing to do."""

import numpy as np
import rig
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, Dataset

BATCH_SIZE = 20


class Utterances(Dataset):
    def __init__(self, count):
        self.count = count
        self.audio = np.random.default_rng(0).normal(size=(8, 400, 1024))

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        frames = self.audio[index % len(self.audio)]
        spectrum = np.log1p(np.abs(np.fft.rfft(frames)))
        return spectrum.mean(axis=0).astype(np.float32), index % 12


class Trainer:
    def __init__(self, loader):
        self.loader = loader
        self.model = torch.nn.Linear(513, 12).cuda()
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.watch = rig.Stopwatch()

    def step(self, features, keywords):
        torch.cuda._sleep(8_000_000)
        F.cross_entropy(self.model(features), keywords).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def fit(self):
        for batch in self.loader:  # planted
            self.step(*(part.cuda(non_blocking=True) for part in batch))
            self.watch.lap()
        self.watch.report()


if __name__ == "__main__":
    args = rig.options_with_workers(__doc__, steps=75, planted=1, fixed=2)
    data = Utterances(args.steps * BATCH_SIZE)
    Trainer(DataLoader(data, BATCH_SIZE, num_workers=args.workers, pin_memory=True)).fit()
