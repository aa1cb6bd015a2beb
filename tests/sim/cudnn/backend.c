/* The graph API, behind convolutions: one engine with no notes, knobs or workspace. A descriptor
 * keeps only the name of its kernel, which passes from the operation up to the plan. */
#include "cudnn/internal.h"

#include <stdbool.h>

struct descriptor {
    const char *kernel;
};

static const char *kernel_for(cudnnBackendDescriptorType_t type) {
    switch (type) {
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
        return "simulated_cudnn_conv_fprop";
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
        return "simulated_cudnn_conv_dgrad";
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
        return "simulated_cudnn_conv_wgrad";
    default:
        return NULL;
    }
}

static void pass_name(struct descriptor *to, const struct descriptor *from) {
    if (to && from && !to->kernel)
        to->kernel = from->kernel;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type,
                                           cudnnBackendDescriptor_t *descriptor) {
    if (!descriptor)
        return CUDNN_STATUS_BAD_PARAM;
    struct descriptor *created = sim_zeroed(sizeof *created);
    created->kernel = kernel_for(type);
    *descriptor = (cudnnBackendDescriptor_t)created;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
    free(descriptor);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
    return descriptor ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t which,
                                       cudnnBackendAttributeType_t type, int64_t count,
                                       const void *values) {
    for (int64_t i = 0; type == CUDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++)
        pass_name((struct descriptor *)descriptor, ((struct descriptor *const *)values)[i]);
    return descriptor ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t which,
                                       cudnnBackendAttributeType_t type, int64_t wanted,
                                       int64_t *count, void *values) {
    bool is_descriptor = which == CUDNN_ATTR_ENGINEHEUR_RESULTS ||
                         which == CUDNN_ATTR_ENGINECFG_ENGINE ||
                         which == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG;
    bool is_number = type == CUDNN_TYPE_INT64;
    if (count)
        *count = is_descriptor || is_number;
    if (!values || wanted < 1)
        return CUDNN_STATUS_SUCCESS;
    if (is_descriptor)
        pass_name(*(struct descriptor **)values, (struct descriptor *)descriptor);
    else if (is_number)
        *(int64_t *)values = which == CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan,
                                  cudnnBackendDescriptor_t tensors) {
    if (!plan)
        return CUDNN_STATUS_BAD_PARAM;
    const char *kernel = ((struct descriptor *)plan)->kernel;
    return dnn_launch(handle, kernel ? kernel : "simulated_cudnn_graph");
}
