"""Each step uploads a new batch of video from pageable memory, and only then computes.

The fix pins the batches, and uploads the next on a side stream during the step.
"""

import itertools

import rig
import torch

BATCH_SHAPE = (32, 1024, 1024)


def upload_in_turn(batches):
    for batch in batches:
        yield batch.cuda()  # planted


def upload_ahead(batches):
    side, main = torch.cuda.Stream(), torch.cuda.current_stream()
    buffers = [torch.empty(BATCH_SHAPE, device="cuda") for _ in range(2)]
    released = [torch.cuda.Event() for _ in buffers]
    for batch, (buffer, free) in zip(batches, itertools.cycle(zip(buffers, released))):
        side.wait_event(free)
        with torch.cuda.stream(side):
            buffer.copy_(batch, non_blocking=True)
        main.wait_stream(side)
        yield buffer
        free.record()


def main():
    args = rig.options(__doc__, steps=75)
    clips = [torch.ones(BATCH_SHAPE, pin_memory=args.fix) for _ in range(3)]
    batches = itertools.islice(itertools.cycle(clips), args.steps)
    model = torch.nn.Linear(1024, 8).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    watch = rig.Stopwatch()
    for video in (upload_ahead if args.fix else upload_in_turn)(batches):
        torch.cuda._sleep(15_000_000)
        optimizer.zero_grad()
        model(video.mean(dim=1)).logsumexp(dim=1).mean().backward()
        optimizer.step()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
