"""Fits a deep, narrow network to points that are already on the GPU."""

import stopwatch
import torch
import torch.nn.functional as F
from torch import nn

epochs = 6
batch_size = 256


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(64)
        self.linear = nn.Linear(64, 64)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + F.gelu(self.linear(self.norm(x)))


points = torch.randn(14_336, 64, device="cuda")
values = points.sin().sum(1, keepdim=True)
train_x, val_x = points.split(12_800)
train_y, val_y = values.split(12_800)

model = nn.Sequential(*(Block() for _ in range(16)), nn.Linear(64, 1)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, foreach=False)

for epoch in range(epochs):
    model.train()
    for x, y in zip(train_x.split(batch_size), train_y.split(batch_size)):
        loss = F.mse_loss(model(x), y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        stopwatch.lap("training", len(x))

    model.eval()
    with torch.no_grad():
        batches = zip(val_x.split(batch_size), val_y.split(batch_size))
        error = sum(F.mse_loss(model(x), y, reduction="sum") for x, y in batches) / len(val_x)
    print(f"epoch {epoch}: error {error.item():.4f}")
    stopwatch.lap("evaluation")
    torch.save(model.state_dict(), "last.pt")
    stopwatch.lap("checkpoint")
