"""Every worker starts an OpenMP pool sized for a far larger machine, to run small operations."""

import rig
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

BATCH_SIZE = 16
args = rig.options(__doc__, steps=55)


class NoisyImages(Dataset):
    def __len__(self):
        return args.steps * BATCH_SIZE

    def __getitem__(self, index):
        image = torch.full((3, 192, 192), index % 7 / 7)
        for _ in range(4):
            image.mul_(1.1).add_(-0.05).clamp_(0, 1)
        return image[:, ::24, ::24].flatten(), index % 7


def set_up_worker(_worker):
    torch.set_num_threads(1 if args.fix else max(32, 4 * rig.CORES))


def main():
    loader = DataLoader(NoisyImages(), BATCH_SIZE, num_workers=2, worker_init_fn=set_up_worker)
    model = nn.Linear(192, 7).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    criterion = nn.CrossEntropyLoss()
    watch = rig.Stopwatch()
    for images, labels in loader:  # planted
        images, labels = images.cuda(), labels.cuda()
        torch.cuda._sleep(12_000_000)
        optimizer.zero_grad()
        criterion(model(images), labels).backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
