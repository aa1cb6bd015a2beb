"""Just enough of the CUDA driver for a notebook to launch kernels without a framework."""

import ctypes

driver = ctypes.CDLL(None)
context, module, kernel = (ctypes.c_void_p() for _ in range(3))
assert driver.cuInit(0) == 0
assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
assert driver.cuModuleLoadData(ctypes.byref(module), b"") == 0
assert driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"spin_kernel") == 0


def work(cycles):
    length = ctypes.c_int64(cycles)
    arguments = (ctypes.c_void_p * 1)(ctypes.addressof(length))
    assert driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None) == 0


def wait():
    assert driver.cuStreamSynchronize(None) == 0
