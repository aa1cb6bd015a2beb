"""Runs a training script under PyTorch's own profiler: profiled.py TRACE SCRIPT [ARGUMENT...]."""

import runpy
import sys

from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.profiler import profile, schedule

trace = sys.argv[1]
sys.argv = sys.argv[2:]
with profile(
    schedule=schedule(wait=1, warmup=2, active=10, repeat=1),
    on_trace_ready=lambda profiler: profiler.export_chrome_trace(trace),
    with_stack=True,
) as profiler:
    register_optimizer_step_post_hook(lambda *_: profiler.step())
    runpy.run_path(sys.argv[0], run_name="__main__")
