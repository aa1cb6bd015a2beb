#include "cudnn/internal.h"

typedef cudnnTensorDescriptor_t tensor;

cudnnStatus_t cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, tensor x, tensor z,
    tensor y, tensor statistics, cudnnActivationDescriptor_t activation, size_t *bytes) {
    return DNN_GIVE(bytes, 0);
}

cudnnStatus_t cudnnGetBatchNormalizationBackwardExWorkspaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, tensor x, tensor y,
    tensor dy, tensor dz, tensor dx, tensor statistics, cudnnActivationDescriptor_t activation,
    size_t *bytes) {
    return DNN_GIVE(bytes, 0);
}

cudnnStatus_t cudnnGetBatchNormalizationTrainingExReserveSpaceSize(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused,
    cudnnActivationDescriptor_t activation, tensor x, size_t *bytes) {
    return DNN_GIVE(bytes, 0);
}

cudnnStatus_t cudnnBatchNormalizationForwardInference(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, const void *alpha, const void *beta, tensor x,
    const void *x_data, tensor y, void *y_data, tensor statistics, const void *scale,
    const void *bias, const void *mean, const void *variance, double epsilon) {
    return dnn_launch(handle, "simulated_cudnn_bn_inference");
}

cudnnStatus_t cudnnBatchNormalizationForwardTrainingEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused, const void *alpha,
    const void *beta, tensor x, const void *x_data, tensor z, const void *z_data, tensor y,
    void *y_data, tensor statistics, const void *scale, const void *bias, double momentum,
    void *running_mean, void *running_variance, double epsilon, void *saved_mean,
    void *saved_inverse_variance, cudnnActivationDescriptor_t activation, void *workspace,
    size_t workspace_bytes, void *reserve, size_t reserve_bytes) {
    return dnn_launch(handle, "simulated_cudnn_bn_forward");
}

cudnnStatus_t cudnnBatchNormalizationBackwardEx(
    cudnnHandle_t handle, cudnnBatchNormMode_t mode, cudnnBatchNormOps_t fused,
    const void *data_alpha, const void *data_beta, const void *parameter_alpha,
    const void *parameter_beta, tensor x, const void *x_data, tensor y, const void *y_data,
    tensor dy, const void *dy_data, tensor dz, void *dz_data, tensor dx, void *dx_data,
    tensor statistics, const void *scale, const void *bias, void *scale_gradient,
    void *bias_gradient, double epsilon, const void *saved_mean, const void *saved_inverse_variance,
    cudnnActivationDescriptor_t activation, void *workspace, size_t workspace_bytes, void *reserve,
    size_t reserve_bytes) {
    return dnn_launch(handle, "simulated_cudnn_bn_backward");
}
