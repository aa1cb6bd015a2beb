"""The training thread is at 100% CPU, because it spins until the step before last has finished."""

import collections

import rig
import torch


def main():
    args = rig.options(__doc__, steps=35)
    model = torch.nn.Linear(64, 1).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    x = torch.randn(64, 64, device="cuda")
    in_flight = collections.deque()
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        torch.cuda._sleep(60_000_000)
        optimizer.zero_grad()
        model(x).square().mean().backward()
        optimizer.step()
        watch.lap()
        in_flight.append(torch.cuda.current_stream().record_event())
        if len(in_flight) > 2:
            oldest = in_flight.popleft()
            while not oldest.query():
                sum(range(2000))  # innocent
    watch.report()


if __name__ == "__main__":
    main()
