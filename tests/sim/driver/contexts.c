#include "core/stream.h"
#include "driver/driver.h"

#include <stdio.h>

enum { CONTEXT_STACK = 32 };

static _Thread_local struct sim_device *pushed_over[CONTEXT_STACK];
static _Thread_local size_t depth;

static CUresult retain(CUcontext *context, CUdevice index) {
    struct sim_device *device = sim_device_at(index);
    if (!device)
        return CUDA_ERROR_INVALID_DEVICE;
    sim_activate_context(device);
    return SIM_ANSWER(context, (CUcontext)device);
}

static CUresult make_current(CUcontext context) {
    sim_set_current_device((struct sim_device *)context);
    return CUDA_SUCCESS;
}

static CUresult push(CUcontext context) {
    if (!context || depth == CONTEXT_STACK)
        return CUDA_ERROR_INVALID_VALUE;
    pushed_over[depth++] = sim_current_device();
    return make_current(context);
}

static CUresult pop(CUcontext *context) {
    if (context)
        *context = (CUcontext)sim_current_device();
    return make_current(depth ? (CUcontext)pushed_over[--depth] : NULL);
}

static CUresult create(CUcontext *context, CUdevice index) {
    CUresult result = retain(context, index);
    return result == CUDA_SUCCESS ? push(*context) : result;
}

static CUresult primary_state(CUdevice index, unsigned *flags, int *active) {
    if (!sim_device_at(index))
        return CUDA_ERROR_INVALID_DEVICE;
    if (flags)
        *flags = 0;
    return SIM_ANSWER(active, sim_device_at(index)->context_active);
}

static CUresult copy_name(char *name, int size, CUdevice index) {
    if (!name || size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, size, "%s", sim_device_at(index)->gpu->name);
    return CUDA_SUCCESS;
}

#define ABOUT(device, result) (sim_device_at(device) ? (result) : CUDA_ERROR_INVALID_DEVICE)

/* clang-format off */
DRIVER_NO_CONTEXT(cuDeviceGetCount, (int *count), SIM_ANSWER(count, sim_device_count()))
DRIVER_NO_CONTEXT(cuDeviceGet, (CUdevice *device, int index),
    ABOUT(index, SIM_ANSWER(device, index)))
DRIVER_NO_CONTEXT(cuDeviceGetName, (char *name, int size, CUdevice device),
    ABOUT(device, copy_name(name, size, device)))
DRIVER_NO_CONTEXT(cuDeviceGetUuid_v2, (CUuuid *uuid, CUdevice device),
    ABOUT(device, SIM_ANSWER(uuid, sim_device_at(device)->gpu->uuid)))
/* The first version gives a MIG instance its card's. */
#undef cuDeviceGetUuid
DRIVER_NO_CONTEXT(cuDeviceGetUuid, (CUuuid *uuid, CUdevice device),
    ABOUT(device, SIM_ANSWER(uuid, sim_device_at(device)->gpu->card->uuid)))
DRIVER_NO_CONTEXT(cuDeviceCanAccessPeer, (int *can, CUdevice device, CUdevice peer),
    sim_can_access_peer(can, device, peer))
DRIVER_NO_CONTEXT(cuDeviceTotalMem_v2, (size_t *bytes, CUdevice device),
    ABOUT(device, SIM_ANSWER(bytes, sim_device_at(device)->gpu->memory_bytes)))
DRIVER_NO_CONTEXT(cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device),
    sim_device_attribute(value, which, device))
DRIVER_NO_CONTEXT(cuDeviceGetPCIBusId, (char *text, int size, CUdevice device),
    sim_device_bus_id(text, size, device))

DRIVER_NO_CONTEXT(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice device),
    retain(context, device))
DRIVER_NO_CONTEXT(cuDevicePrimaryCtxRelease_v2, (CUdevice device), ABOUT(device, CUDA_SUCCESS))
DRIVER_NO_CONTEXT(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned *flags, int *active),
    primary_state(device, flags, active))
DRIVER_NO_CONTEXT(cuCtxCreate_v2, (CUcontext *context, unsigned flags, CUdevice device),
    create(context, device))
DRIVER_NO_CONTEXT(cuCtxCreate_v4,
    (CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device),
    create(context, device))
DRIVER_NO_CONTEXT(cuCtxDestroy_v2, (CUcontext context),
    context == (CUcontext)sim_current_device() ? pop(NULL) : CUDA_SUCCESS)
DRIVER_NO_CONTEXT(cuCtxGetCurrent, (CUcontext *context),
    SIM_ANSWER(context, (CUcontext)sim_current_device()))
DRIVER_NO_CONTEXT(cuCtxSetCurrent, (CUcontext context), make_current(context))
DRIVER_NO_CONTEXT(cuCtxPushCurrent_v2, (CUcontext context), push(context))
DRIVER(cuCtxPopCurrent_v2, (CUcontext *context), pop(context))
DRIVER(cuCtxGetDevice, (CUdevice *device), SIM_ANSWER(device, sim_current_device()->index))
DRIVER(cuCtxSynchronize, (void), sim_device_synchronize(&call))
DRIVER(cuCtxSynchronize_v2, (CUcontext context), sim_device_synchronize(&call))
