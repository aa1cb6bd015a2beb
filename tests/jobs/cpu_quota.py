"""A job in a container that sees every core, but may use only a quarter of one."""

import bz2
import contextlib
import os
import time
from pathlib import Path

import numpy as np
import rig
import torch

PERIOD_US, QUOTA_US = 100_000, 25_000
BATCH_SIZE = 32


def own_cgroup():
    """The folder of this process's CPU controller, and the file and text that set a quota."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    for _, controllers, path in (line.split(":", 2) for line in lines):
        if "cpu" in controllers.split(","):
            return Path(f"/sys/fs/cgroup/{controllers}{path}"), "cpu.cfs_quota_us", f"{QUOTA_US}"
    path = lines[-1].split(":", 2)[2]
    return Path(f"/sys/fs/cgroup{path}"), "cpu.max", f"{QUOTA_US} {PERIOD_US}"


def set_control(path, value):
    # Without creating it, so that a plain folder cannot pass for a cgroup.
    with open(path, "r+") as control:
        control.write(str(value))


def remove(group):
    """After an error workers may be left inside, and one that is exiting cannot be moved out."""
    for _ in range(200):
        for pid in (group / "cgroup.procs").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                set_control(group.parent / "cgroup.procs", pid)
        with contextlib.suppress(OSError):
            return group.rmdir()
        time.sleep(0.02)
    group.rmdir()


@contextlib.contextmanager
def container():
    """Moves this process into a new cgroup below its own, and back."""
    with contextlib.ExitStack() as undo:
        try:
            parent, control, quota = own_cgroup()
            group = parent / f"gpuwhy-job-{os.getpid()}"
            group.mkdir()
            undo.callback(remove, group)
            set_control(group / control, quota)
            set_control(group / "cgroup.procs", os.getpid())
        except OSError as error:
            rig.skip(f"cannot make a cgroup with a CPU quota: {error}")
        yield


class Volumes(torch.utils.data.Dataset):
    def __init__(self, length):
        self.length = length
        self.packed = bz2.compress(np.random.randint(16, size=32_768, dtype=np.uint8).tobytes())

    def __len__(self):
        return self.length

    def __getitem__(self, _index):
        return np.frombuffer(bz2.decompress(self.packed), np.uint8)[:256].astype(np.float32)


def main():
    args = rig.options(__doc__, steps=45)
    loader = torch.utils.data.DataLoader(
        Volumes(args.steps * BATCH_SIZE), BATCH_SIZE, num_workers=2, multiprocessing_context="fork"
    )
    model = torch.nn.Linear(256, 256).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    watch = rig.Stopwatch()
    with contextlib.nullcontext() if args.fix else container():
        for scans in loader:  # planted
            scans = scans.cuda(non_blocking=True)
            torch.cuda._sleep(30_000_000)
            optimizer.zero_grad()
            torch.nn.functional.l1_loss(model(scans), scans).backward()
            optimizer.step()
            watch.lap()
    watch.report()


if __name__ == "__main__":
    main()
