"""The allocator's cache is emptied after each step, so the next one must ask the driver again."""

import rig
import torch

TILES, TILE_SHAPE = 96, (12, 512, 512)


def training_step(model, optimizer):
    tiles = [torch.empty(TILE_SHAPE, device="cuda") for _ in range(TILES)]
    torch.cuda._sleep(10_000_000)
    optimizer.zero_grad()
    model(tiles[0].normal_()[:, 0]).std().backward()
    optimizer.step()


def main():
    args = rig.options(__doc__, steps=75)
    model = torch.nn.Linear(512, 4).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        training_step(model, optimizer)
        if not args.fix:
            torch.cuda.empty_cache()  # planted
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
