"""Trains with Accelerate in mixed precision, and saves the whole state often."""

import stopwatch
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

epochs = 3
checkpointing_steps = 5

accelerator = Accelerator(mixed_precision="fp16", gradient_accumulation_steps=2)
train_set = TensorDataset(torch.randn(2560, 512), torch.randint(10, (2560,)))
val_set = TensorDataset(torch.randn(256, 512), torch.randint(10, (256,)))
train_loader = DataLoader(train_set, batch_size=32, shuffle=True)
val_loader = DataLoader(val_set, batch_size=32)

blocks = (
    nn.Sequential(nn.LayerNorm(512), nn.Linear(512, 1024), nn.GELU(), nn.Linear(1024, 512))
    for _ in range(6)
)
model = nn.Sequential(*blocks, nn.Linear(512, 10))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
model, optimizer, train_loader, val_loader = accelerator.prepare(
    model, optimizer, train_loader, val_loader
)

completed_steps = 0
for epoch in range(epochs):
    model.train()
    for features, labels in train_loader:
        with accelerator.accumulate(model):
            accelerator.backward(F.cross_entropy(model(features), labels))
            optimizer.step()
            optimizer.zero_grad()
        if accelerator.sync_gradients:
            completed_steps += 1
            stopwatch.lap("training", len(labels) * accelerator.gradient_accumulation_steps)
            if completed_steps % checkpointing_steps == 0:
                accelerator.save_state("state")
                stopwatch.lap("checkpoint")

    model.eval()
    correct = 0
    for features, labels in val_loader:
        with torch.no_grad():
            hits = model(features).argmax(1) == labels
        correct += accelerator.gather_for_metrics(hits).sum().item()
    accelerator.print(f"epoch {epoch}: {correct} correct")
    stopwatch.lap("evaluation")
