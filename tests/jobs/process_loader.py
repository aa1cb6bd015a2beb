"""A hand-written loader, whose one process cannot fill the queue fast enough."""

import lzma
import multiprocessing
import tempfile

import numpy as np
import rig
import torch

SHARD_VALUES = 300_000


def produce(path, queue):
    while True:
        with open(path, "rb") as shard:
            packed = shard.read()
        raw = lzma.decompress(packed)  # planted
        queue.put(np.frombuffer(raw, np.int16, count=64 * 65).reshape(64, 65).astype(np.float32))


class Feeder:
    def __init__(self, path, processes):
        context = multiprocessing.get_context("fork")
        self.queue = context.Queue(maxsize=4)
        for _ in range(processes):
            context.Process(target=produce, args=(path, self.queue), daemon=True).start()

    def next_batch(self):
        rows = torch.from_numpy(self.queue.get()).cuda()
        return rows[:, :-1], rows[:, -1:]


def main():
    args = rig.options_with_workers(__doc__, steps=75, planted=1, fixed=2)
    with tempfile.NamedTemporaryFile(suffix=".xz") as shard:
        values = np.random.randint(2000, size=SHARD_VALUES, dtype=np.int16)
        shard.write(lzma.compress(values.tobytes(), preset=1))
        shard.flush()
        feeder = Feeder(shard.name, args.workers)

        model = torch.nn.Linear(64, 1).cuda()
        optimizer = torch.optim.Adam(model.parameters())
        watch = rig.Stopwatch()
        for _ in range(args.steps):
            history, future = feeder.next_batch()
            torch.cuda._sleep(8_000_000)
            optimizer.zero_grad()
            torch.nn.functional.huber_loss(model(history), future).backward()
            optimizer.step()
            watch.lap()
        watch.report()
        for process in multiprocessing.active_children():
            process.terminate()


if __name__ == "__main__":
    main()
