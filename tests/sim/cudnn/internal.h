/* What the parts of the cuDNN stand-in share. */
#ifndef SIM_CUDNN_INTERNAL_H
#define SIM_CUDNN_INTERNAL_H

#include "core/os.h"

#include <cudnn.h>
#include <stdlib.h>

struct cudnnTensorStruct {
    cudnnDataType_t type;
    int rank, sizes[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
};

/* `kernel` must outlive the process's CUPTI records. */
cudnnStatus_t dnn_launch(cudnnHandle_t handle, const char *kernel);

#define DNN_GIVE(pointer, value)                                                                   \
    ((pointer) ? (*(pointer) = (value), CUDNN_STATUS_SUCCESS) : CUDNN_STATUS_BAD_PARAM)

/* Defines cudnnCreate<name>Descriptor and cudnnDestroy<name>Descriptor. */
#define DNN_DESCRIPTOR(name, bytes)                                                                \
    cudnnStatus_t cudnnCreate##name##Descriptor(cudnn##name##Descriptor_t *descriptor) {           \
        return DNN_GIVE(descriptor, sim_zeroed(bytes));                                            \
    }                                                                                              \
    cudnnStatus_t cudnnDestroy##name##Descriptor(cudnn##name##Descriptor_t descriptor) {           \
        free(descriptor);                                                                          \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

#endif
