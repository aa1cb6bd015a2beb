/* Spatial transformers, behind affine_grid and grid_sample. */
#include "cudnn/internal.h"

typedef cudnnTensorDescriptor_t tensor;
typedef cudnnSpatialTransformerDescriptor_t transformer;

DNN_DESCRIPTOR(SpatialTransformer, 1)

cudnnStatus_t cudnnSetSpatialTransformerNdDescriptor(transformer spatial,
                                                     cudnnSamplerType_t sampler,
                                                     cudnnDataType_t type, int rank,
                                                     const int sizes[]) {
    return spatial ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnSpatialTfGridGeneratorForward(cudnnHandle_t handle, transformer spatial,
                                                 const void *theta, void *grid) {
    return dnn_launch(handle, "simulated_cudnn_grid_forward");
}

cudnnStatus_t cudnnSpatialTfGridGeneratorBackward(cudnnHandle_t handle, transformer spatial,
                                                  const void *dgrid, void *dtheta) {
    return dnn_launch(handle, "simulated_cudnn_grid_backward");
}

cudnnStatus_t cudnnSpatialTfSamplerForward(cudnnHandle_t handle, transformer spatial,
                                           const void *alpha, tensor x, const void *x_data,
                                           const void *grid, const void *beta, tensor y,
                                           void *y_data) {
    return dnn_launch(handle, "simulated_cudnn_sampler_forward");
}

cudnnStatus_t cudnnSpatialTfSamplerBackward(cudnnHandle_t handle, transformer spatial,
                                            const void *alpha, tensor x, const void *x_data,
                                            const void *beta, tensor dx, void *dx_data,
                                            const void *grid_alpha, tensor dy, const void *dy_data,
                                            const void *grid, const void *grid_beta, void *dgrid) {
    return dnn_launch(handle, "simulated_cudnn_sampler_backward");
}
