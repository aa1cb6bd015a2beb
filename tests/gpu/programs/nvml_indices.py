"""Prints the index that NVML, and so nvidia-smi, gives the card of each UUID named."""

import ctypes
import json
import sys

nvml = ctypes.CDLL("libnvidia-ml.so.1")
if nvml.nvmlInit_v2():
    sys.exit("NVML does not start")

indices = {}
for uuid in sys.argv[1:]:
    card, index = ctypes.c_void_p(), ctypes.c_uint()
    if nvml.nvmlDeviceGetHandleByUUID(uuid.encode(), ctypes.byref(card)) == 0:
        nvml.nvmlDeviceGetIndex(card, ctypes.byref(index))
        indices[uuid] = index.value
print(json.dumps({"indices": indices}))
