"""A table of every class's score is laid out and printed with rich at each step."""

import rig
import torch
from rich.console import Console
from rich.table import Table

CLASSES = 80
console = Console(width=100)


def show_scores(step, scores):
    table = Table("class", "score", "share", title=f"Step {step}")
    total = sum(scores) or 1
    for label, score in enumerate(scores):
        table.add_row(str(label), f"{score:.3g}", f"{score / total:.3g}")
    console.print(table)  # planted


def main():
    args = rig.options(__doc__, steps=55)
    detector = torch.nn.Linear(256, CLASSES).cuda()
    optimizer = torch.optim.SGD(detector.parameters(), lr=0.01)
    regions = torch.randn(32, 256, device="cuda")
    watch = rig.Stopwatch()
    for step in range(args.steps):
        torch.cuda._sleep(12_000_000)
        scores = detector(regions).sigmoid().mean(dim=0)
        optimizer.zero_grad()
        scores.sum().backward()
        optimizer.step()
        if not args.fix or step % 1000 == 0:
            show_scores(step, scores.tolist())
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
