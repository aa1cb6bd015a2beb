/* RNNs, LSTMs and GRUs. PyTorch checks where each weight lies, so that layout is real: layer by
 * layer all the matrices, then all the biases. */
#include "cudnn/internal.h"

#include <stdbool.h>

typedef cudnnTensorDescriptor_t tensor;
typedef cudnnRNNDataDescriptor_t sequence;

enum { SCRATCH_BYTES = 1024 };

struct cudnnRNNStruct {
    cudnnDataType_t type;
    int gates, directions, layers, input_size, hidden_size, output_size;
};

DNN_DESCRIPTOR(RNN, sizeof(struct cudnnRNNStruct))
DNN_DESCRIPTOR(RNNData, 1)
DNN_DESCRIPTOR(Dropout, 1)

/* Parts 0 to gates - 1 act on the input, the next `gates` on the state, and the last projects. */
struct matrix {
    int rows, columns;
};

static struct matrix matrix_of(cudnnRNNDescriptor_t rnn, int layer, int part) {
    if (part == 2 * rnn->gates)
        return (struct matrix){rnn->output_size < rnn->hidden_size ? rnn->output_size : 0,
                               rnn->hidden_size};
    if (part >= rnn->gates)
        return (struct matrix){rnn->hidden_size, rnn->output_size};
    bool is_first = layer < rnn->directions;
    return (struct matrix){rnn->hidden_size,
                           is_first ? rnn->input_size : rnn->output_size * rnn->directions};
}

static size_t element_bytes(cudnnRNNDescriptor_t rnn) {
    if (rnn->type == CUDNN_DATA_DOUBLE)
        return 8;
    return rnn->type == CUDNN_DATA_FLOAT ? 4 : 2;
}

static size_t matrix_offset(cudnnRNNDescriptor_t rnn, int layer, int part) {
    int parts = 2 * rnn->gates + 1;
    size_t elements = 0;
    for (int i = 0; i < layer * parts + part; i++) {
        struct matrix matrix = matrix_of(rnn, i / parts, i % parts);
        elements += (size_t)matrix.rows * matrix.columns;
    }
    return elements * element_bytes(rnn);
}

static size_t bias_offset(cudnnRNNDescriptor_t rnn, int layer, int part) {
    size_t biases = (size_t)layer * 2 * rnn->gates + part;
    return matrix_offset(rnn, rnn->layers * rnn->directions, 0) +
           biases * rnn->hidden_size * element_bytes(rnn);
}

static void place(tensor descriptor, void **address, cudnnDataType_t type, struct matrix matrix,
                  const char *start) {
    if (descriptor)
        *descriptor = (struct cudnnTensorStruct){
            type,
            matrix.rows ? 3 : 0,
            {1, matrix.rows, matrix.columns},
            {matrix.rows * matrix.columns, matrix.columns, 1},
        };
    if (address)
        *address = matrix.rows ? (void *)start : NULL;
}

cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t rnn, cudnnRNNAlgo_t algorithm,
                                       cudnnRNNMode_t cell, cudnnRNNBiasMode_t bias,
                                       cudnnDirectionMode_t direction, cudnnRNNInputMode_t input,
                                       cudnnDataType_t type, cudnnDataType_t precision,
                                       cudnnMathType_t math, int32_t input_size,
                                       int32_t hidden_size, int32_t projected_size, int32_t layers,
                                       cudnnDropoutDescriptor_t dropout, uint32_t flags) {
    static const int gates[] = {
        [CUDNN_RNN_RELU] = 1, [CUDNN_RNN_TANH] = 1, [CUDNN_LSTM] = 4, [CUDNN_GRU] = 3};
    if (cell > CUDNN_GRU)
        return CUDNN_STATUS_BAD_PARAM;
    struct cudnnRNNStruct described = {
        .type = type,
        .gates = gates[cell],
        .directions = direction == CUDNN_BIDIRECTIONAL ? 2 : 1,
        .layers = layers,
        .input_size = input_size,
        .hidden_size = hidden_size,
        .output_size = projected_size ? projected_size : hidden_size,
    };
    return DNN_GIVE(rnn, described);
}

cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                         size_t *bytes) {
    return DNN_GIVE(bytes, bias_offset(rnn, rnn->layers * rnn->directions, 0));
}

cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn, int32_t layer,
                                      size_t weight_bytes, const void *weights, int32_t part,
                                      tensor matrix, void **matrix_address, tensor bias,
                                      void **bias_address) {
    if (!rnn || part < 0 || part > 2 * rnn->gates)
        return CUDNN_STATUS_BAD_PARAM;
    struct matrix column = {part < 2 * rnn->gates ? rnn->hidden_size : 0, 1};
    place(matrix, matrix_address, rnn->type, matrix_of(rnn, layer, part),
          (const char *)weights + matrix_offset(rnn, layer, part));
    place(bias, bias_address, rnn->type, column,
          (const char *)weights + bias_offset(rnn, layer, part));
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                        cudnnForwardMode_t mode, sequence x,
                                        size_t *workspace_bytes, size_t *reserve_bytes) {
    if (reserve_bytes)
        *reserve_bytes = SCRATCH_BYTES;
    return DNN_GIVE(workspace_bytes, SCRATCH_BYTES);
}

cudnnStatus_t cudnnSetRNNDataDescriptor(sequence data, cudnnDataType_t type,
                                        cudnnRNNDataLayout_t layout, int longest, int batch,
                                        int width, const int lengths[], void *padding) {
    return data ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnDropoutGetStatesSize(cudnnHandle_t handle, size_t *bytes) {
    return DNN_GIVE(bytes, SCRATCH_BYTES);
}

cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t handle,
                                        float share, void *states, size_t state_bytes,
                                        unsigned long long seed) {
    return states ? dnn_launch(handle, "simulated_cudnn_dropout_seed") : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnRestoreDropoutDescriptor(cudnnDropoutDescriptor_t dropout, cudnnHandle_t handle,
                                            float share, void *states, size_t state_bytes,
                                            unsigned long long seed) {
    return dropout ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}

cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                              cudnnForwardMode_t mode, const int32_t lengths[], sequence x,
                              const void *x_data, sequence y, void *y_data, tensor hidden,
                              const void *hx, void *hy, tensor cell, const void *cx, void *cy,
                              size_t weight_bytes, const void *weights, size_t workspace_bytes,
                              void *workspace, size_t reserve_bytes, void *reserve) {
    return dnn_launch(handle, "simulated_cudnn_rnn_forward");
}

cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                      const int32_t lengths[], sequence y, const void *y_data,
                                      const void *dy, sequence x, void *dx, tensor hidden,
                                      const void *hx, const void *dhy, void *dhx, tensor cell,
                                      const void *cx, const void *dcy, void *dcx,
                                      size_t weight_bytes, const void *weights,
                                      size_t workspace_bytes, void *workspace, size_t reserve_bytes,
                                      void *reserve) {
    return dnn_launch(handle, "simulated_cudnn_rnn_dgrad");
}

cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnn,
                                         cudnnWgradMode_t mode, const int32_t lengths[], sequence x,
                                         const void *x_data, tensor hidden, const void *hx,
                                         sequence y, const void *y_data, size_t weight_bytes,
                                         void *gradients, size_t workspace_bytes, void *workspace,
                                         size_t reserve_bytes, void *reserve) {
    return dnn_launch(handle, "simulated_cudnn_rnn_wgrad");
}
