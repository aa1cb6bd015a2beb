"""Made-up jobs, as Kineto events whose times are microseconds. trace_files.py writes them out."""

PID = 4100
US = 1000


def shape(blocks, threads, registers=32, shared=0):
    """A kernel's arguments, with all that the bounds on filling the chip need."""
    resources = {"registers per thread": registers, "shared memory": shared}
    return {"grid": [blocks, 1, 1], "block": [threads, 1, 1], **resources}


class Timeline:
    def __init__(self, pid=PID, device=0):
        self.events = []
        self.pid = pid
        self.device = device
        # HolisticTraceAnalysis fails on a trace whose ids would all fit in one byte.
        self.last_id = 50_000

    def add(self, category, name, start, duration, pid=None, tid=None, **arguments):
        pid = self.pid if pid is None else pid
        event = {"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid or pid}
        self.events.append({**event, "ts": start, "dur": duration, "args": arguments})
        return self.events[-1]

    def range(self, name, start, duration, **more):
        return self.add("user_annotation", name, start, duration, **more)

    def operator(self, name, start, duration, **more):
        return self.add("cpu_op", name, start, duration, **more)

    def function(self, name, start, duration):
        return self.add("python_function", name, start, duration)

    def os_call(self, name, start, duration):
        return self.add("os", name, start, duration)

    def call(self, name, start, duration=5, category="cuda_runtime", **more):
        """Work that is added next belongs to this call."""
        self.last_id += 1
        return self.add(category, name, start, duration, correlation=self.last_id, **more)

    def work(self, category, name, start, duration, stream=7, **arguments):
        known = {"device": self.device, "stream": stream, "correlation": self.last_id}
        event = self.add(category, name, start, duration, self.device, stream)
        event.update(args={**known, **arguments}, owner=self.pid)
        return event

    def kernel(self, start, duration, name="gemm", **more):
        shape = {"grid": [8, 1, 1], "block": [64, 1, 1]}
        return self.work("kernel", name, start, duration, **{**shape, **more})

    def launch(self, start, duration, name="gemm", **more):
        """A kernel that starts at `start`, 10 µs after the call that launches it."""
        self.call("cudaLaunchKernel", start - 10, **more)
        return self.kernel(start, duration, name)

    def copy(self, direction, start, duration, size):
        ends = {"HtoD": "Pageable -> Device", "DtoH": "Device -> Pageable"}
        name = f"Memcpy {direction} ({ends.get(direction, 'Device -> Device')})"
        return self.work("gpu_memcpy", name, start, duration, bytes=size)

    def of(self, category):
        return [event for event in self.events if event["cat"] == category]

    def drop(self, *categories):
        self.events = [event for event in self.events if event["cat"] not in categories]
        return self


STEP = 10_000
STEPS = 8
PAUSE = 6000
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def in_loader(job, start, duration):
    job.range(LOADER, start, duration)


def training(pause=in_loader, step_name="ProfilerStep#{}", job=None, origin=100):
    """Each 10 ms step has a 6 ms pause, a 200 µs upload, and three kernels of 1.2 ms."""
    job = job or Timeline()
    for step in range(STEPS):
        start = origin + step * STEP
        if step_name:
            job.range(step_name.format(step), start, STEP - 1)
        if pause:
            pause(job, start + 1, PAUSE - 1)
        start += PAUSE
        job.operator("aten::copy_", start, 40)
        job.call("cudaMemcpyAsync", start + 10, 20)
        job.copy("HtoD", start + 40, 200, 1_000_000)
        for layer, name in enumerate(("conv", "relu", "sgd")):
            job.operator(f"aten::{name}", start + 50 + 20 * layer, 15)
            job.call("cudaLaunchKernel", start + 55 + 20 * layer)
            job.kernel(start + 240 + 1200 * layer, 1200, name)
    return job


TRAINING_FIGURES = {
    "window_ns": ((STEPS - 1) * STEP + 3800) * US,
    "busy_ns": STEPS * 3600 * US,
    "idle_ns": ((STEPS - 1) * (STEP - 3600) + 200) * US,
    "kernels": STEPS * 3,
    "h2d_bytes": STEPS * 1_000_000,
    "d2h_bytes": 0,
}


def busy(launch_duration=5):
    """Six steps of ten 2 ms kernels, each launched while the one before it runs."""
    job = Timeline()
    for index in range(60):
        start = 3000 + index * 2001
        if index % 10 == 0:
            job.range(f"ProfilerStep#{index // 10}", start - 1990, 20_005)
        job.call("cudaLaunchKernel", start - 1980, launch_duration)
        job.kernel(start, 2000, f"layer{index % 10}")
    return job
