"""`.cuda()` and `.cpu()` look slow, but the copies are tiny: they wait for earlier kernels."""

import rig
import torch


def main():
    args = rig.options(__doc__, steps=25)
    model = torch.nn.Linear(128, 10).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    images, labels = torch.randn(32, 128), torch.randint(10, (32,))
    predictions = []
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        x = images.cuda()
        torch.cuda._sleep(60_000_000)
        logits = model(x)
        y = labels.cuda()  # innocent
        torch.cuda._sleep(60_000_000)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, y).backward()
        optimizer.step()
        watch.lap()
        predictions.append(logits.detach().cpu())
    watch.report()


if __name__ == "__main__":
    main()
