"""Trains a classifier on the rows of a CSV file."""

from __future__ import annotations

import numpy as np
import pandas as pd
import stopwatch
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset

epochs = 8


class Table(Dataset):
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, index: int) -> tuple[np.ndarray, int]:
        row = self.frame.iloc[index].to_numpy()
        return row[:-1].astype(np.float32), int(row[-1])


frame = pd.read_csv("data/table.csv")
train_loader = DataLoader(Table(frame[:7168]), batch_size=256, shuffle=True)
val_loader = DataLoader(Table(frame[7168:]), batch_size=256)

model = nn.Sequential(
    nn.Linear(32, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 4)
).cuda()
optimizer = torch.optim.Adam(model.parameters())

for epoch in range(epochs):
    model.train()
    for features, labels in train_loader:
        loss = F.cross_entropy(model(features.cuda()), labels.cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        stopwatch.lap("training", len(features))

    model.eval()
    correct = 0
    with torch.no_grad():
        for features, labels in val_loader:
            correct += (model(features.cuda()).argmax(1) == labels.cuda()).sum().item()
    stopwatch.lap("evaluation")
    print(f"epoch {epoch}: loss {loss.item():.3f}, {correct} correct")
    torch.save(model.state_dict(), "last.pt")
    stopwatch.lap("checkpoint")
