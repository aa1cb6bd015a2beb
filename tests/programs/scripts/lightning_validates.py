"""Trains an autoencoder with Lightning, and validates several times in each epoch."""

from __future__ import annotations

import lightning as L
import stopwatch
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Autoencoder(L.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        widths = [784, 256, 128, 32, 128, 256, 784]
        pairs = zip(widths, widths[1:])
        layers = (nn.Sequential(nn.Linear(a, b), nn.LayerNorm(b), nn.GELU()) for a, b in pairs)
        self.layers = nn.Sequential(*layers)

    def training_step(self, batch: list[torch.Tensor], index: int) -> torch.Tensor:
        loss = F.mse_loss(self.layers(batch[0]), batch[0])
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch: list[torch.Tensor], index: int) -> None:
        self.log("val_loss", F.mse_loss(self.layers(batch[0]), batch[0]), prog_bar=True)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters())


class Laps(L.Callback):
    def on_train_batch_end(self, trainer: L.Trainer, *_: object) -> None:
        stopwatch.lap("training", trainer.train_dataloader.batch_size)

    def on_validation_end(self, trainer: L.Trainer, *_: object) -> None:
        if not trainer.sanity_checking:
            stopwatch.lap("evaluation")


train_loader = DataLoader(TensorDataset(torch.rand(7680, 784)), batch_size=32, shuffle=True)
val_loader = DataLoader(TensorDataset(torch.rand(3200, 784)), batch_size=32)
trainer = L.Trainer(max_epochs=2, val_check_interval=30, accelerator="gpu", callbacks=[Laps()])
trainer.fit(Autoencoder(), train_loader, val_loader)
