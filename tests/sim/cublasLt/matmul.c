/* cuBLASLt: one algorithm, which launches one kernel whatever the descriptors say. */
#include "core/kernel.h"

#include <cublasLt.h>

/* Descriptors hold nothing, so all of a type are the same object. */
static cublasLtMatmulDescOpaque_t the_operation;
static cublasLtMatrixLayoutOpaque_t the_layout;
static cublasLtMatmulPreferenceOpaque_t the_preference;
static char the_handle;

#define GIVE(pointer, value)                                                                       \
    ((pointer) ? (*(pointer) = (value), CUBLAS_STATUS_SUCCESS) : CUBLAS_STATUS_INVALID_VALUE)

#define SETTER_AND_DESTRUCTOR(name)                                                                \
    cublasStatus_t name##Destroy(name##_t descriptor) {                                            \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    cublasStatus_t name##SetAttribute(name##_t descriptor, name##_attribute which,                 \
                                      const void *value, size_t bytes) {                           \
        return descriptor ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;                   \
    }

typedef cublasLtMatmulDescAttributes_t cublasLtMatmulDesc_attribute;
typedef cublasLtMatrixLayoutAttribute_t cublasLtMatrixLayout_attribute;
typedef cublasLtMatmulPreferenceAttributes_t cublasLtMatmulPreference_attribute;

SETTER_AND_DESTRUCTOR(cublasLtMatmulDesc)
SETTER_AND_DESTRUCTOR(cublasLtMatrixLayout)
SETTER_AND_DESTRUCTOR(cublasLtMatmulPreference)

size_t cublasLtGetVersion(void) {
    return CUBLAS_VERSION;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    return GIVE(handle, (cublasLtHandle_t)&the_handle);
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute, cudaDataType_t scale) {
    return GIVE(operation, &the_operation);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t stride) {
    return GIVE(layout, &the_layout);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
    return GIVE(preference, &the_preference);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *count) {
    if (wanted < 1 || !results)
        return CUBLAS_STATUS_INVALID_VALUE;
    results[0] = (cublasLtMatmulHeuristicResult_t){.state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
    return GIVE(count, 1);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
    return sim_library_launch(SIM_DRIVER, "simulated_cublasLt_gemm", stream) == CUDA_SUCCESS
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_EXECUTION_FAILED;
}
