"""A data-parallel job in which one rank logs so much that the others wait for it."""

import logging
import os
import tempfile

import rig
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

GPU_CYCLES = 10_000_000
LINES_PER_STEP = 6000
# The variables for the rank, the number of ranks and the rank on this host.
LAUNCHERS = (
    ("RANK", "WORLD_SIZE", "LOCAL_RANK"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"),
)

logger = logging.getLogger("train")


def place_in_job():
    for names in LAUNCHERS:
        if names[0] in os.environ:
            return [int(os.environ[name]) for name in names]
    raise SystemExit(
        "start this with torchrun, or with MASTER_ADDR and MASTER_PORT and mpirun or srun"
    )


def log_weights(step, weights):
    for index, weight in enumerate(weights):
        logger.info("step %d weight %d = %s", step, index, weight)  # planted


def train(steps, log_every, logs, device):
    network = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)).to(device)
    model = DistributedDataParallel(network, device_ids=[device])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(64, 256, device=device)
    labels = torch.randint(10, (64,), device=device)

    watch = rig.Stopwatch()
    for step in range(steps):
        torch.cuda._sleep(GPU_CYCLES)
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        watch.lap()
        if logs and step % log_every == 0:
            log_weights(step, network[0].weight.flatten()[:LINES_PER_STEP].tolist())
    watch.report()


def main():
    parser = rig.parser(__doc__, steps=30)
    parser.add_argument("--backend", choices=["gloo", "nccl"], default="nccl")
    parser.add_argument("--logging-rank", type=int, default=1)
    args = parser.parse_args()

    rank, size, local_rank = place_in_job()
    # A launcher may have left each rank only its own GPU.
    device = torch.device("cuda", local_rank % torch.cuda.device_count())
    torch.cuda.set_device(device)
    dist.init_process_group(args.backend, rank=rank, world_size=size)
    with tempfile.TemporaryDirectory() as folder:
        logging.basicConfig(
            filename=os.path.join(folder, "train.log"),
            level=logging.INFO,
            format="%(asctime)s %(levelname)s %(message)s",
        )
        train(args.steps, 1000 if args.fix else 1, rank == args.logging_rank, device)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
