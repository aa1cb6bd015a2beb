"""Batches are scattered tokens from a memory-mapped file that is not in the page cache.

The fix reads the file into memory first.
"""

import mmap
import os
import resource
import tempfile

import numpy as np
import rig
import torch

FILE_BYTES, TOKENS = 64 << 20, 768


def evict(mapping, file):
    """Stands for a corpus far larger than memory."""
    mapping.madvise(mmap.MADV_DONTNEED)
    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def get_batch(tokens):
    positions = np.random.randint(len(tokens), size=TOKENS)
    chosen = tokens[positions]  # planted
    return torch.from_numpy(chosen.astype(np.int64)).cuda()


def train(args, file):
    mapping = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    mapping.madvise(mmap.MADV_RANDOM)
    tokens = np.frombuffer(mapping, dtype=np.uint8)
    evict(mapping, file)
    faults = resource.getrusage(resource.RUSAGE_THREAD).ru_majflt
    tokens[:: FILE_BYTES // 100].sum()
    if resource.getrusage(resource.RUSAGE_THREAD).ru_majflt - faults < 50:
        rig.skip("pages of the temporary folder's files do not come from a disk")
    if args.fix:
        tokens = np.fromfile(file.name, dtype=np.uint8)

    model = torch.nn.Embedding(256, 32).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    watch = rig.Stopwatch()
    for _ in range(args.steps):
        batch = get_batch(tokens)
        torch.cuda._sleep(8_000_000)
        optimizer.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        if not args.fix:
            evict(mapping, file)
        loss.item()
        watch.lap()
    watch.report()


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(suffix=".bin") as corpus:
        corpus.write(os.urandom(FILE_BYTES))
        corpus.flush()
        os.fsync(corpus.fileno())
        train(rig.options(__doc__, steps=60), corpus)
