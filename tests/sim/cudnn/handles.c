/* cuDNN's handles, version and tensor descriptors. */
#include "core/kernel.h"
#include "cudnn/internal.h"

struct cudnnContext {
    cudaStream_t stream;
};

cudnnStatus_t dnn_launch(cudnnHandle_t handle, const char *kernel) {
    if (!handle)
        return CUDNN_STATUS_BAD_PARAM;
    return sim_library_launch(SIM_RUNTIME, kernel, handle->stream) == CUDA_SUCCESS
               ? CUDNN_STATUS_SUCCESS
               : CUDNN_STATUS_EXECUTION_FAILED;
}

size_t cudnnGetVersion(void) {
    return CUDNN_VERSION;
}

size_t cudnnGetCudartVersion(void) {
    return SIM_CUDA_VERSION;
}

cudnnStatus_t cudnnGetProperty(libraryPropertyType which, int *value) {
    if (which == MAJOR_VERSION)
        return DNN_GIVE(value, CUDNN_MAJOR);
    return DNN_GIVE(value, which == MINOR_VERSION ? CUDNN_MINOR : CUDNN_PATCHLEVEL);
}

const char *cudnnGetErrorString(cudnnStatus_t status) {
    if (status == CUDNN_STATUS_SUCCESS)
        return "CUDNN_STATUS_SUCCESS";
    return status == CUDNN_STATUS_NOT_SUPPORTED ? "CUDNN_STATUS_NOT_SUPPORTED"
                                                : "error in the simulated cuDNN";
}

void cudnnGetLastErrorString(char *message, size_t size) {
    if (size)
        message[0] = '\0';
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    if (sim_start_runtime() != CUDA_SUCCESS)
        return CUDNN_STATUS_NOT_INITIALIZED;
    return DNN_GIVE(handle, sim_zeroed(sizeof **handle));
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    free(handle);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    if (!handle)
        return CUDNN_STATUS_BAD_PARAM;
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *stream) {
    return handle ? DNN_GIVE(stream, handle->stream) : CUDNN_STATUS_BAD_PARAM;
}

DNN_DESCRIPTOR(Tensor, sizeof(struct cudnnTensorStruct))

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int sizes[], const int strides[]) {
    if (!tensor || rank < 0 || rank > CUDNN_DIM_MAX)
        return CUDNN_STATUS_BAD_PARAM;
    tensor->type = type;
    tensor->rank = rank;
    for (int i = 0; i < rank; i++) {
        tensor->sizes[i] = sizes[i];
        tensor->strides[i] = strides[i];
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, int wanted,
                                         cudnnDataType_t *type, int *rank, int sizes[],
                                         int strides[]) {
    if (!tensor || !type)
        return CUDNN_STATUS_BAD_PARAM;
    *type = tensor->type;
    for (int i = 0; i < wanted && i < tensor->rank; i++) {
        sizes[i] = tensor->sizes[i];
        strides[i] = tensor->strides[i];
    }
    return DNN_GIVE(rank, tensor->rank);
}
