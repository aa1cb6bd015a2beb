"""Trains a small GPT on characters, and estimates its loss at intervals."""

from __future__ import annotations

import numpy as np
import stopwatch
import torch
import torch.nn.functional as F
from torch import nn

max_iters = 120
eval_interval = 10
eval_iters = 40
log_interval = 10
gradient_accumulation_steps = 2
batch_size = 16
block_size = 128
width = 128

tokens = torch.from_numpy(np.fromfile("data/text.txt", np.uint8).astype(np.int64))
splits = {"train": tokens[:180_000], "val": tokens[180_000:]}


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm(x)).unflatten(2, (3, 4, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(256, width)
        self.positions = nn.Parameter(torch.zeros(block_size, width))
        self.blocks = nn.Sequential(*(Block() for _ in range(4)), nn.LayerNorm(width))
        self.head = nn.Linear(width, 256)

    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        logits = self.head(self.blocks(self.embedding(x) + self.positions))
        return F.cross_entropy(logits.flatten(0, 1), y.flatten())


def get_batch(split: str) -> tuple[torch.Tensor, torch.Tensor]:
    data = splits[split]
    starts = torch.randint(len(data) - block_size - 1, (batch_size,)).tolist()
    rows = torch.stack([data[start : start + block_size + 1] for start in starts]).cuda()
    return rows[:, :-1], rows[:, 1:]


@torch.no_grad()
def estimate_loss() -> dict[str, float]:
    model.eval()
    means = {}
    for split in splits:
        total = 0.0
        for _ in range(eval_iters):
            total += model(*get_batch(split)).item()
        means[split] = total / eval_iters
    model.train()
    return means


model = GPT().cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3, fused=True)

for iteration in range(1, max_iters + 1):
    for _ in range(gradient_accumulation_steps):
        loss = model(*get_batch("train")) / gradient_accumulation_steps
        loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    if iteration % log_interval == 0:
        print(f"iteration {iteration}: loss {loss.item():.4f}")
    stopwatch.lap("training", batch_size * gradient_accumulation_steps)
    if iteration % eval_interval == 0:
        print(estimate_loss())
        stopwatch.lap("evaluation")
        torch.save({"model": model.state_dict(), "iteration": iteration}, "checkpoint.pt")
        stopwatch.lap("checkpoint")
