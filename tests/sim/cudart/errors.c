#include "cudart/runtime.h"

static _Thread_local cudaError_t last_error;

cudaError_t runtime_finish(CUresult result) {
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
        last_error = (cudaError_t)result;
    return (cudaError_t)result;
}

/* Asking for an error does not start CUDA, but is traced like any call once it has started. */
static cudaError_t trace(struct sim_api *api, cudaError_t error) {
    struct sim_call call;
    if (sim_start_status() == CUDA_SUCCESS && sim_call_begin(&call, api)) {
        call.result = (CUresult)error;
        sim_call_end(&call);
    }
    return error;
}

cudaError_t cudaGetLastError(void) {
    static struct sim_api api = {.domain = SIM_RUNTIME, .name = "cudaGetLastError"};
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return trace(&api, error);
}

cudaError_t cudaPeekAtLastError(void) {
    static struct sim_api api = {.domain = SIM_RUNTIME, .name = "cudaPeekAtLastError"};
    return trace(&api, last_error);
}

const char *cudaGetErrorString(cudaError_t error) {
    return sim_error_text(error);
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(code)                                                                                 \
    case code:                                                                                     \
        return #code
    switch (error) {
        NAME(cudaSuccess);
        NAME(cudaErrorInvalidValue);
        NAME(cudaErrorMemoryAllocation);
        NAME(cudaErrorInitializationError);
        NAME(cudaErrorInsufficientDriver);
        NAME(cudaErrorNoDevice);
        NAME(cudaErrorInvalidDevice);
        NAME(cudaErrorInvalidResourceHandle);
        NAME(cudaErrorIllegalState);
        NAME(cudaErrorNotReady);
        NAME(cudaErrorNotSupported);
        NAME(cudaErrorStreamCaptureUnsupported);
    default:
        return "cudaErrorUnknown";
    }
}
