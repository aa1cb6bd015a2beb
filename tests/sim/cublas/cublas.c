/* cuBLAS: handles, and products that each launch one kernel through the driver API. */
#include "core/kernel.h"
#include "core/os.h"

#include <cublas_v2.h>
#include <stdlib.h>

struct cublasContext {
    cudaStream_t stream;
    cublasMath_t math_mode;
    cublasPointerMode_t pointer_mode;
};

#define WITH(handle, action)                                                                       \
    ((handle) ? ((action), CUBLAS_STATUS_SUCCESS) : CUBLAS_STATUS_NOT_INITIALIZED)

static cublasStatus_t launch(cublasHandle_t handle, const char *kernel) {
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    return sim_library_launch(SIM_DRIVER, kernel, handle->stream) == CUDA_SUCCESS
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    if (!handle || sim_start_runtime() != CUDA_SUCCESS)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = sim_zeroed(sizeof **handle);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    return WITH(handle, free(handle));
}

cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version) {
    return WITH(version, *version = CUBLAS_VERSION);
}

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "error in the simulated cuBLAS";
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
    return WITH(handle, handle->stream = stream);
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream) {
    return WITH(handle, *stream = handle->stream);
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    return WITH(handle, handle->math_mode = mode);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode) {
    return WITH(handle, *mode = handle->math_mode);
}

cublasStatus_t cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
    return WITH(handle, handle->pointer_mode = mode);
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode) {
    return WITH(handle, *mode = handle->pointer_mode);
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t bytes) {
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetSmCountTarget(cublasHandle_t handle, int count) {
    return CUBLAS_STATUS_SUCCESS;
}

/* clang-format off */
#define KERNEL(name, ...)                                                                          \
    cublasStatus_t name(cublasHandle_t handle, __VA_ARGS__) {                                      \
        return launch(handle, "simulated_" #name);                                                 \
    }
#define PRODUCT cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k
#define TRIANGLE                                                                                   \
    cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op, cublasDiagType_t diagonal, \
    int m, int n
#define DOT(name, T) KERNEL(name, int n, const T *x, int x_step, const T *y, int y_step, T *result)

#define FOR_TYPE(letter, T)                                                                        \
    KERNEL(cublas##letter##gemm_v2, PRODUCT, const T *alpha, const T *a, int lda, const T *b,      \
        int ldb, const T *beta, T *c, int ldc)                                                     \
    KERNEL(cublas##letter##gemmStridedBatched, PRODUCT, const T *alpha, const T *a, int lda,       \
        long long a_stride, const T *b, int ldb, long long b_stride, const T *beta, T *c, int ldc, \
        long long c_stride, int batch)                                                             \
    KERNEL(cublas##letter##gemv_v2, cublasOperation_t op, int m, int n, const T *alpha,            \
        const T *a, int lda, const T *x, int x_step, const T *beta, T *y, int y_step)              \
    KERNEL(cublas##letter##trsm_v2, TRIANGLE, const T *alpha, const T *a, int lda, T *b, int ldb)  \
    KERNEL(cublas##letter##trsmBatched, TRIANGLE, const T *alpha, const T *const a[], int lda,     \
        T *const b[], int ldb, int batch)

FOR_TYPE(S, float)
FOR_TYPE(D, double)
FOR_TYPE(C, cuComplex)
FOR_TYPE(Z, cuDoubleComplex)
DOT(cublasSdot_v2, float)
DOT(cublasDdot_v2, double)
DOT(cublasCdotc_v2, cuComplex)
DOT(cublasCdotu_v2, cuComplex)
DOT(cublasZdotc_v2, cuDoubleComplex)
DOT(cublasZdotu_v2, cuDoubleComplex)
KERNEL(cublasDotEx, int n, const void *x, cudaDataType x_type, int x_step, const void *y,
    cudaDataType y_type, int y_step, void *result, cudaDataType result_type, cudaDataType compute)
KERNEL(cublasSgemmEx, PRODUCT, const float *alpha, const void *a, cudaDataType a_type, int lda,
    const void *b, cudaDataType b_type, int ldb, const float *beta, void *c, cudaDataType c_type,
    int ldc)
KERNEL(cublasGemmEx, PRODUCT, const void *alpha, const void *a, cudaDataType a_type, int lda,
    const void *b, cudaDataType b_type, int ldb, const void *beta, void *c, cudaDataType c_type,
    int ldc, cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
KERNEL(cublasGemmStridedBatchedEx, PRODUCT, const void *alpha, const void *a, cudaDataType a_type,
    int lda, long long a_stride, const void *b, cudaDataType b_type, int ldb, long long b_stride,
    const void *beta, void *c, cudaDataType c_type, int ldc, long long c_stride, int batch,
    cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
