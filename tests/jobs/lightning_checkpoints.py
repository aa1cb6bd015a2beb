"""A Lightning trainer whose checkpoint callback saves after every other step."""

import tempfile

import lightning as L
import rig
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WIDTH, BATCH_SIZE = 1024, 8


class Regressor(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(*(nn.Linear(WIDTH, WIDTH) for _ in range(4)), nn.Linear(WIDTH, 1))

    def training_step(self, batch, _index):
        x, y = batch
        torch.cuda._sleep(25_000_000)
        loss = nn.functional.mse_loss(self.net(x), y)
        self.log("train_loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


class Timing(L.Callback):
    def on_train_start(self, *_):
        self.watch = rig.Stopwatch()

    def on_train_batch_end(self, *_):
        self.watch.lap()

    def on_train_end(self, *_):
        self.watch.report()


def main(args, folder):
    samples = args.steps * BATCH_SIZE
    data = TensorDataset(torch.randn(samples, WIDTH), torch.randn(samples, 1))
    saving = ModelCheckpoint(folder, every_n_train_steps=20 if args.fix else 2)
    trainer = L.Trainer(
        accelerator="gpu",
        devices=1,
        max_epochs=1,
        logger=CSVLogger(folder),
        callbacks=[Timing(), saving],
        enable_progress_bar=False,
    )
    trainer.fit(Regressor(), DataLoader(data, BATCH_SIZE))  # planted


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        main(rig.options(__doc__, steps=45), root)
