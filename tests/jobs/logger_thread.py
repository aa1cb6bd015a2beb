"""A background thread writes the metrics, and holds the interpreter lock while it formats them."""

import json
import queue
import random
import tempfile
import threading

import rig
import torch


class AsyncLogger:
    def __init__(self, file):
        self.file, self.pending = file, queue.Queue()
        self.thread = threading.Thread(target=self.drain, daemon=True)
        self.thread.start()

    def drain(self):
        for record in iter(self.pending.get, None):
            self.file.write(json.dumps(record) + "\n")  # planted
            self.file.flush()

    def log(self, **record):
        self.pending.put(record)

    def close(self):
        self.pending.put(None)
        self.thread.join()


def train(logger, steps, table_every):
    sample_weights = [random.random() for _ in range(50_000)]
    model = torch.nn.Linear(64, 64).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(16, 64, device="cuda")
    watch = rig.Stopwatch()
    for step in range(steps):
        torch.cuda._sleep(8_000_000)
        optimizer.zero_grad()
        loss = model(batch).pow(2).mean()
        loss.backward()
        optimizer.step()
        table = sample_weights if step % table_every == 0 else None
        logger.log(step=step, loss=loss.item(), sample_weights=table)
        watch.lap()
    watch.report()


if __name__ == "__main__":
    args = rig.options(__doc__, steps=75)
    with tempfile.NamedTemporaryFile("w", prefix="metrics", suffix=".jsonl") as metrics:
        background = AsyncLogger(metrics)
        train(background, args.steps, 1000 if args.fix else 1)
        background.close()
