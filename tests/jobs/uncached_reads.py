"""A worker gathers scattered rows from a disk, as from a table too large for the page cache.

The fix holds the table in memory.
"""

import mmap
import os
import random
import resource
import tempfile
import time

import rig
import torch

ROW_BYTES, ROWS = 4096, 4096
SECONDS_PER_BATCH = 0.045


class Table:
    def __init__(self, path, cached):
        self.descriptor = os.open(path, os.O_RDONLY | (0 if cached else os.O_DIRECT))
        # O_DIRECT needs an aligned buffer.
        self.row = mmap.mmap(-1, ROW_BYTES, flags=mmap.MAP_PRIVATE)

    def gather(self, count):
        sample = bytearray()
        for index in random.choices(range(ROWS), k=count):
            os.preadv(self.descriptor, [self.row], index * ROW_BYTES)
            sample += self.row[:16]
        return sample


class Neighbourhoods(torch.utils.data.IterableDataset):
    def __init__(self, table, rows_per_batch, batches):
        self.table, self.rows_per_batch, self.batches = table, rows_per_batch, batches

    def __iter__(self):
        for _ in range(self.batches):
            features = torch.frombuffer(self.table.gather(self.rows_per_batch), dtype=torch.uint8)
            yield features.view(-1, 16).float()


def rows_per_batch(path):
    """Disks differ a hundredfold, so the batch is sized to this one."""
    trials = 4000
    try:
        table = Table(path, cached=False)
        waits, started = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw, time.perf_counter()
        table.gather(trials)
    except OSError as error:
        rig.skip(f"the temporary folder does not allow uncached reads: {error}")
    seconds = time.perf_counter() - started
    if resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - waits < trials / 2:
        rig.skip("reads from the temporary folder do not wait for a disk")
    return max(2, round(SECONDS_PER_BATCH * trials / seconds))


def main(args, path):
    dataset = Neighbourhoods(Table(path, cached=args.fix), rows_per_batch(path), args.steps)
    encoder = torch.nn.Linear(16, 16).cuda()
    optimizer = torch.optim.Adagrad(encoder.parameters())
    watch = rig.Stopwatch()
    loader = torch.utils.data.DataLoader(
        dataset, None, num_workers=1, multiprocessing_context="fork"
    )
    for nodes in loader:  # planted
        nodes = nodes.cuda()
        torch.cuda._sleep(15_000_000)
        optimizer.zero_grad()
        encoder(nodes).var().backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(suffix=".bin") as file:
        file.write(os.urandom(ROWS * ROW_BYTES))
        file.flush()
        os.fsync(file.fileno())
        main(rig.options(__doc__, steps=45), file.name)
