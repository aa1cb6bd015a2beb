"""One thread prefetches batches, and takes longer to unpack each than the GPU to train on it."""

import queue
import tempfile
import threading
import zlib
from pathlib import Path

import numpy as np
import rig
import torch
from torch import nn


class Prefetcher(threading.Thread):
    def __init__(self, path, count, ready):
        super().__init__(daemon=True)
        self.path, self.count, self.ready = path, count, ready

    def run(self):
        for _ in range(self.count):
            packed = self.path.read_bytes()
            clip = zlib.decompress(packed)  # planted
            self.ready.put(torch.tensor(np.frombuffer(clip, np.uint8, 32 * 128)).view(32, 128))


def prefetched(path, count, threads):
    ready = queue.Queue(maxsize=4)
    for index in range(threads):
        Prefetcher(path, len(range(index, count, threads)), ready).start()
    for _ in range(count):
        yield ready.get()


def train(clips):
    model = nn.Sequential(nn.Linear(128, 64), nn.Tanh(), nn.Linear(64, 128)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    watch = rig.Stopwatch()
    for clip in clips:
        frames = clip.cuda().float()
        torch.cuda._sleep(8_000_000)
        optimizer.zero_grad()
        nn.functional.mse_loss(model(frames[:-1]), frames[1:]).backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    args = rig.options_with_workers(__doc__, steps=75, planted=1, fixed=2)
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "clip.z")
        pixels = np.random.randint(24, size=7_000_000, dtype=np.uint8)
        video.write_bytes(zlib.compress(pixels.tobytes(), 1))
        train(prefetched(video, args.steps, args.workers))
