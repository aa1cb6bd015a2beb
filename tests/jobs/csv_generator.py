"""A flat script with no DataLoader: a generator parses a CSV file between the steps."""

import tempfile

import numpy as np
import rig
import torch

args = rig.options_with_workers(__doc__, steps=55, planted=0, fixed=2)
ROWS, COLUMNS = 640, 257


def batches(path, count):
    for _ in range(count):
        with open(path) as table:
            lines = table.readlines()
        rows = [[float(cell) for cell in line.split(",")] for line in lines]  # planted
        yield torch.from_numpy(np.array(rows, dtype=np.float32))


class Shards(torch.utils.data.IterableDataset):
    def __init__(self, path):
        self.path = path

    def __iter__(self):
        worker = torch.utils.data.get_worker_info()
        return batches(self.path, len(range(worker.id, args.steps, worker.num_workers)))


net = torch.nn.Linear(COLUMNS - 1, 1).cuda()
opt = torch.optim.Adam(net.parameters())
watch = rig.Stopwatch()

with tempfile.NamedTemporaryFile(suffix=".csv") as data:
    np.savetxt(data.name, np.random.rand(ROWS, COLUMNS), delimiter=",")
    if args.workers:
        source = torch.utils.data.DataLoader(
            Shards(data.name), None, num_workers=args.workers, multiprocessing_context="fork"
        )
    else:
        source = batches(data.name, args.steps)
    for batch in source:
        batch = batch.cuda()
        torch.cuda._sleep(15_000_000)
        error = (net(batch[:, 1:]) - batch[:, :1]).square().mean()
        opt.zero_grad()
        error.backward()
        opt.step()
        watch.lap()
watch.report()
