"""Scenarios of known GPU work. Each prints what it did as JSON.

Calls through ctypes bypass every hook, so gpuwhy can see this work only by injection.
"""

import ctypes
import json
import os
import signal
import statistics
import sys
import time
import uuid

# Waits for as many nanoseconds as its argument says, which is also what the simulated GPU does.
PTX = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin_kernel(.param .u64 length)
{
    .reg .u64 %until, %now;
    .reg .pred %early;
    ld.param.u64 %until, [length];
    mov.u64 %now, %globaltimer;
    add.u64 %until, %until, %now;
again:
    mov.u64 %now, %globaltimer;
    setp.lt.u64 %early, %now, %until;
    @%early bra again;
    ret;
}
"""
MICROSECOND = 1000
MILLISECOND = 1000 * MICROSECOND

try:
    driver = ctypes.CDLL("libcuda.so.1")
except OSError as error:
    sys.exit(f"NVIDIA's driver is not installed ({error})")


def call(name, *arguments):
    status = getattr(driver, name)(*arguments)
    if status:
        sys.exit(f"{name} failed with CUDA error {status}")


def ask(kind, name, *arguments):
    answer = kind()
    call(name, ctypes.byref(answer), *arguments)
    return answer


def say(**facts):
    print(json.dumps(facts), flush=True)


def describe_devices():
    devices = []
    for index in range(ask(ctypes.c_int, "cuDeviceGetCount").value):
        device = ask(ctypes.c_int, "cuDeviceGet", index)
        name = ask(ctypes.c_char * 256, "cuDeviceGetName", 256, device).value.decode()
        identity = uuid.UUID(bytes=ask(ctypes.c_char * 16, "cuDeviceGetUuid_v2", device).raw)
        devices.append({"index": index, "name": name, "uuid": f"GPU-{identity}"})
    return devices


def open_device(index=0):
    """Makes the device current, and returns a function that launches kernels on it."""
    device = ask(ctypes.c_int, "cuDeviceGet", index)
    call("cuCtxSetCurrent", ask(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", device))
    module = ask(ctypes.c_void_p, "cuModuleLoadData", PTX)
    kernel = ask(ctypes.c_void_p, "cuModuleGetFunction", module, b"spin_kernel")

    def launch(count, length_ns):
        length = ctypes.c_uint64(length_ns)
        arguments = (ctypes.c_void_p * 1)(ctypes.addressof(length))
        for _ in range(count):
            call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None)

    return launch


def wait():
    call("cuCtxSynchronize")


def survey():
    say(gpus=describe_devices(), cuda_version=ask(ctypes.c_int, "cuDriverGetVersion").value)


def bracketed():
    """Half a second of kernels, between two readings of the host's clock."""
    launch = open_device()
    before = time.monotonic_ns()
    launch(100, 5 * MILLISECOND)
    wait()
    after = time.monotonic_ns()
    say(kernels=100, busy_ns=100 * 5 * MILLISECOND, before_ns=before, after_ns=after)


def end_by(ending):
    """The last kernels finish just before the end, too late for any periodic flush."""
    launch = open_device()
    launch(20_000, MICROSECOND)
    wait()
    say(kernels=20_000)
    if ending == "exit-while-busy":
        launch(20, 20 * MILLISECOND)
    if ending == "_exit":
        os._exit(0)


def killed():
    """Nearly always has work queued, which is when CUPTI withholds its buffers."""
    launch = open_device()
    for _ in range(40):
        launch(20, 5 * MILLISECOND)
        wait()
    say(kernels=40 * 20, kernel_ns=5 * MILLISECOND)
    os.kill(os.getpid(), signal.SIGKILL)


def every_device():
    """A different number of kernels on each, so that a mix-up shows."""
    devices = describe_devices()
    for device in devices:
        device["kernels"] = 10 * (device["index"] + 1)
        open_device(device["index"])(device["kernels"], 100 * MICROSECOND)
        wait()
    say(devices=devices)


def half_busy(seconds):
    """Busy for about half of each 40 ms step."""
    launch = open_device()
    say(pid=os.getpid())
    until = time.monotonic() + float(seconds)
    while time.monotonic() < until:
        launch(1, 20 * MILLISECOND)
        wait()
        time.sleep(0.02)


def brief_kernels():
    """Mostly idle, between kernels so short that NVML might take the gaps for work."""
    launch = open_device()
    until = time.monotonic() + 4
    while time.monotonic() < until:
        launch(1, 2 * MICROSECOND)
        time.sleep(0.0001)
    wait()


def hold_context(seconds):
    open_device()
    say(pid=os.getpid())
    time.sleep(float(seconds))


def launch_cost(pause="0"):
    """In bursts too short to fill the queue, so that no launch waits for the GPU."""
    launch = open_device()
    launch(1, 0)
    time.sleep(float(pause))
    costs = []
    for _ in range(100):
        began = time.monotonic_ns()
        launch(200, 0)
        costs.append((time.monotonic_ns() - began) / 200)
        wait()
    say(kernels=1 + 100 * 200, launch_ns=round(statistics.median(costs)))


if __name__ == "__main__":
    scenarios = (survey, bracketed, end_by, killed, every_device, launch_cost)
    scenarios += (half_busy, brief_kernels, hold_context)
    call("cuInit", 0)
    {scenario.__name__: scenario for scenario in scenarios}[sys.argv[1]](*sys.argv[2:])
