"""A job that logs thousands of values each step while the GPU has nothing to do."""

import logging
import os
import tempfile

import rig
import torch
from torch import nn

GPU_CYCLES = 3_000_000
# A record through `logging` costs several plain writes, so it needs fewer to be as slow.
LINES_PER_STEP = {"print": 6000, "logging": 1500, "file": 6000}

logger = logging.getLogger("train")


def log_by_print(step, weights):
    for index, weight in enumerate(weights):
        print(f"step {step} weight {index} = {weight}", flush=True)  # planted: print


def log_by_logging(step, weights):
    for index, weight in enumerate(weights):
        logger.info("step %d weight %d = %s", step, index, weight)  # planted: logging


def log_to_file(step, weights, file):
    for index, weight in enumerate(weights):
        file.write(f"step {step} weight {index} = {weight}\n")  # planted: file


def train(steps, log_every, destination, file):
    model = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(64, 256, device="cuda")
    labels = torch.randint(10, (64,), device="cuda")

    watch = rig.Stopwatch()
    for step in range(steps):
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        watch.lap()
        if step % log_every:
            continue
        weights = model[0].weight.flatten()[: LINES_PER_STEP[destination]].tolist()
        if destination == "print":
            log_by_print(step, weights)
        elif destination == "logging":
            log_by_logging(step, weights)
        else:
            log_to_file(step, weights, file)
    watch.report()


def main():
    parser = rig.parser(__doc__, steps=50)
    parser.add_argument("--to", choices=sorted(LINES_PER_STEP), default="print")
    args = parser.parse_args()

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "train.log")
        with open(path, "w", buffering=1) as file:
            train(args.steps, 1000 if args.fix else 1, args.to, file)


if __name__ == "__main__":
    main()
