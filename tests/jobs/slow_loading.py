"""A job whose samples take far longer to read and decode than the GPU takes to train on them."""

import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

# Unlike `python`, runpy leaves a script's folder off the path.
sys.path.insert(0, str(Path(__file__).parent))

import rig

GPU_CYCLES = 3_000_000
BATCH_SIZE = 16
FEATURES = 256
FILES = 32


class Recordings(Dataset):
    """Compressed signals, each decoded whole although only its start is used."""

    def __init__(self, folder, length):
        self.paths = sorted(Path(folder).iterdir())
        self.length = length

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        with open(self.paths[index % len(self.paths)], "rb") as file:
            compressed = file.read()
        signal = np.frombuffer(zlib.decompress(compressed), dtype=np.int16)  # planted: decode
        return torch.from_numpy(signal[:FEATURES].astype(np.float32) / 1000), index % 10


def write_recordings(folder):
    generator = np.random.default_rng(0)
    for index in range(FILES):
        signal = generator.integers(1000, size=FEATURES * 512, dtype=np.int16)
        Path(folder, f"{index:03}.z").write_bytes(zlib.compress(signal.tobytes(), 1))


def train(loader):
    model = nn.Sequential(nn.Linear(FEATURES, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    watch = rig.Stopwatch()
    for inputs, labels in loader:  # planted: wait
        inputs, labels = inputs.cuda(), labels.cuda()
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        watch.lap()
    print(f"final loss {loss.item():.4f}")
    watch.report()


def main():
    args = rig.options_with_workers(__doc__, steps=50, planted=0, fixed=rig.CORES)

    with tempfile.TemporaryDirectory() as folder:
        write_recordings(folder)
        dataset = Recordings(folder, args.steps * BATCH_SIZE)
        train(DataLoader(dataset, batch_size=BATCH_SIZE, num_workers=args.workers))


if __name__ == "__main__":
    main()
