/* The functions that work before cuInit, and cuInit. */
#include "driver/driver.h"

CUresult cuInit(unsigned flags) {
    return flags ? CUDA_ERROR_INVALID_VALUE : sim_start();
}

CUresult cuDriverGetVersion(int *version) {
    return SIM_ANSWER(version, sim_machine()->driver_version);
}

CUresult cuGetErrorString(CUresult error, const char **text) {
    return SIM_ANSWER(text, sim_error_text(error));
}

static const char *error_name(CUresult error) {
#define NAME(code)                                                                                 \
    case code:                                                                                     \
        return #code
    switch (error) {
        NAME(CUDA_SUCCESS);
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_NOT_INITIALIZED);
        NAME(CUDA_ERROR_NO_DEVICE);
        NAME(CUDA_ERROR_INVALID_DEVICE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_NOT_READY);
        NAME(CUDA_ERROR_NOT_SUPPORTED);
    default:
        return "CUDA_ERROR_UNKNOWN";
    }
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    return SIM_ANSWER(name, error_name(error));
}

static void *look_up(const char *name, cuuint64_t flags) {
    return sim_driver_function(name, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status) {
    if (!name || !function)
        return CUDA_ERROR_INVALID_VALUE;
    *function = look_up(name, flags);
    if (status)
        *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}

#undef cuGetProcAddress
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags) {
    if (!name || !function)
        return CUDA_ERROR_INVALID_VALUE;
    *function = look_up(name, flags);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* PyTorch asks to hear the driver's error log, to which this driver never writes. */
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *handle) {
    static char registration;
    if (handle)
        *handle = (CUlogsCallbackHandle)&registration;
    return callback ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
    return handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
