"""The training loader keeps up, but the validation loader has one worker for heavy samples."""

import rig
import torch
from torch.utils.data import DataLoader, Dataset, TensorDataset

BATCH_SIZE, STEPS_PER_EPOCH, VALIDATION_BATCHES = 8, 15, 20


class Renderings(Dataset):
    def __len__(self):
        return VALIDATION_BATCHES * BATCH_SIZE

    def __getitem__(self, index):
        return torch.full((64,), float(sum(ray * ray % 7 for ray in range(40_000))))


def main():
    args = rig.options_with_workers(__doc__, steps=81, planted=1, fixed=2)
    shared = {"batch_size": BATCH_SIZE, "persistent_workers": True, "pin_memory": True}
    examples = TensorDataset(torch.randn(STEPS_PER_EPOCH * BATCH_SIZE, 64))
    training = DataLoader(examples, num_workers=2, **shared)
    validation = DataLoader(Renderings(), num_workers=args.workers, **shared)
    model = torch.nn.Linear(64, 1).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    watch = rig.Stopwatch()
    for _ in range(args.steps // STEPS_PER_EPOCH + 1):
        with torch.no_grad():
            for views in validation:  # planted
                model(views.cuda(non_blocking=True))
                torch.cuda._sleep(2_000_000)
        for (inputs,) in training:
            torch.cuda._sleep(10_000_000)
            optimizer.zero_grad()
            model(inputs.cuda()).square().mean().backward()
            optimizer.step()
            watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
