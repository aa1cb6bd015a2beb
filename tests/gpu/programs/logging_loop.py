"""One loop that logs far too much, around GPU work that is launched in a chosen way."""

import sys

STEPS = 40
LINES_PER_STEP = 8000
CANNOT_USE_GPU = 77


def cuda_graph():
    import torch

    values = torch.ones(1024, 1024, device="cuda")

    def work():
        torch.cuda._sleep(1_000_000)
        return values.mul(0.5).add_(1)

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()

    def step():
        graph.replay()
        torch.cuda.synchronize()
        return result

    return step


def torch_compile():
    import torch

    values = torch.ones(1024, 1024, device="cuda")
    work = torch.compile(lambda x: torch.tanh(x @ x + 1) * 2)

    def step():
        result = work(values)
        torch.cuda.synchronize()
        return result

    return step


def with_jax():
    import jax

    if jax.default_backend() != "gpu":
        sys.exit(CANNOT_USE_GPU)
    values = jax.numpy.ones((1024, 1024))
    work = jax.jit(lambda x: jax.numpy.tanh(x @ x + 1) * 2)
    return lambda: work(values).block_until_ready()


def with_cupy():
    import cupy

    values = cupy.ones((1024, 1024), dtype=cupy.float32)

    def step():
        cupy.tanh(values @ values + 1)
        cupy.cuda.Device().synchronize()

    return step


def main():
    ways = {way.__name__: way for way in (cuda_graph, torch_compile, with_jax, with_cupy)}
    run_step = ways[sys.argv[1]]()
    for step in range(STEPS):
        run_step()
        for index in range(LINES_PER_STEP):
            print(f"step {step} metric {index} = {index / 7}", flush=True)  # planted
    print(f'{{"steps": {STEPS}}}')


if __name__ == "__main__":
    main()
