"""The workers' set-up binds them all to one core, as some libraries do when they are imported."""

import os

import numpy as np
import rig
import torch

BATCH_SIZE = 16


class PointClouds(torch.utils.data.Dataset):
    def __init__(self, size):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        points = np.random.default_rng(index).normal(size=(24_000, 3))
        nearest = np.argsort((points**2).sum(axis=1))[:64]
        return points[nearest].astype(np.float32)


def bind_to_first_core(_worker):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def run(steps, fix):
    if rig.CORES < 2:
        rig.skip("there is only one core")
    clouds = torch.utils.data.DataLoader(
        PointClouds(steps * BATCH_SIZE),
        batch_size=BATCH_SIZE,
        num_workers=2,
        worker_init_fn=None if fix else bind_to_first_core,
    )
    pointnet = torch.nn.Linear(3, 64).cuda()
    optimizer = torch.optim.SGD(pointnet.parameters(), lr=1e-3)
    watch = rig.Stopwatch()
    for _step, cloud in enumerate(clouds):  # planted
        cloud = cloud.cuda()
        torch.cuda._sleep(8_000_000)
        optimizer.zero_grad()
        pointnet(cloud).amax(dim=1).mean().backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    run(**vars(rig.options(__doc__, steps=75)))
