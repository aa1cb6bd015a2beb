"""Each short epoch starts new workers, and each of those builds its vocabulary again."""

import rig
import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset, get_worker_info

STEPS_PER_EPOCH, BATCH_SIZE = 5, 8


class Sentences(Dataset):
    vocabulary = None

    def __len__(self):
        return STEPS_PER_EPOCH * BATCH_SIZE

    def __getitem__(self, index):
        return torch.tensor([self.vocabulary[f"word{index + i}"] for i in range(32)])


def build_vocabulary(_worker):
    get_worker_info().dataset.vocabulary = {f"word{i}": i for i in range(300_000)}


def main():
    args = rig.options(__doc__, steps=75)
    loader = DataLoader(
        Sentences(),
        batch_size=BATCH_SIZE,
        shuffle=True,
        num_workers=2,
        worker_init_fn=build_vocabulary,
        persistent_workers=args.fix,
    )
    model = nn.Sequential(nn.Embedding(128, 32), nn.Linear(32, 128)).cuda()
    optimizer = torch.optim.RMSprop(model.parameters())
    watch = rig.Stopwatch()

    for epoch in range(args.steps // STEPS_PER_EPOCH):
        for tokens in loader:  # planted
            tokens = tokens.cuda()
            torch.cuda._sleep(15_000_000)
            loss = nn.functional.cross_entropy(model(tokens[:, :-1]).mT, tokens[:, 1:])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watch.lap()
        print("finished epoch", epoch)
    watch.report()


if __name__ == "__main__":
    main()
