"""Checks what PyTorch's collectives give on two ranks, under torchrun. Rank 0 goes on alone."""

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import fully_shard


def on_gpu(values, dtype=torch.float32):
    """An upload, since a kernel that filled the tensor would write nothing."""
    return torch.tensor(values, dtype=dtype).cuda()


def check_reductions(rank):
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int64):
        values = on_gpu([1 + rank, -3 * rank], dtype)
        dist.all_reduce(values)
        assert values.tolist() == [3, -3], dtype
    mean = on_gpu(float(rank))
    dist.all_reduce(mean, dist.ReduceOp.AVG)
    assert mean.item() == 0.5
    part = on_gpu([0])
    dist.reduce_scatter_single(part, on_gpu([1 + rank, 10 + rank]))
    assert part.item() == (3, 21)[rank]


def check_copies(rank):
    parts = [on_gpu([0]), on_gpu([0])]
    dist.all_gather(parts, on_gpu([5 + rank]))
    assert [part.item() for part in parts] == [5, 6]
    value = on_gpu([rank + 7])
    dist.broadcast(value, src=1)
    assert value.item() == 8
    received = on_gpu([0])
    operations = [
        dist.P2POp(dist.isend, on_gpu([rank + 1]), 1 - rank),
        dist.P2POp(dist.irecv, received, 1 - rank),
    ]
    for request in dist.batch_isend_irecv(operations):
        request.wait()
    assert received.item() == 2 - rank
    (dist.send if rank else dist.recv)(received, 1 - rank)
    assert received.item() == 1


def check_groups(rank):
    for members, total in (([0, 1], 3), ([1], 2)):
        group = dist.new_group(members)
        if rank in members:
            value = on_gpu([1 + rank])
            dist.all_reduce(value, group=group)
            assert value.item() == total
    dist.barrier()


def train(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        model(torch.randn(8, 16, device="cuda")).sum().backward()
        optimizer.step()
    torch.cuda.synchronize()


def network():
    return nn.Sequential(nn.Linear(16, 16), nn.BatchNorm1d(16), nn.Linear(16, 4)).cuda()


def main():
    rank = dist.get_node_local_rank()
    torch.cuda.set_device(rank)
    dist.init_process_group("nccl", device_id=torch.device("cuda", rank))
    check_reductions(rank)
    check_copies(rank)
    check_groups(rank)
    train(nn.parallel.DistributedDataParallel(network(), device_ids=[rank]))
    train(fully_shard(network()))
    dist.destroy_process_group()
    if rank == 0:
        assert on_gpu([1, 2, 3]).to("cuda:1").tolist() == [1, 2, 3]
        train(nn.DataParallel(network()))
    print(f"rank {rank} is done")


if __name__ == "__main__":
    main()
