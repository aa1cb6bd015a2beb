/* The part of NCCL's interface that the stand-in has, declared here because NVIDIA's header comes
 * only in a large wheel. A test compiles the stand-in with that header first, to compare the two.
 */
#ifndef SIM_NCCL_API_H
#define SIM_NCCL_API_H

#include <cuda_runtime_api.h>

#ifndef NCCL_H_
#define NCCL_SPLIT_NOCOLOR (-1)
typedef struct ncclComm *ncclComm_t;
typedef struct {
    char internal[128];
} ncclUniqueId;
/* The stand-in reads neither of these. */
typedef struct ncclConfig ncclConfig_t;
typedef struct ncclCollConfig ncclCollConfig_t;

/* clang-format off */
typedef enum {
    ncclSuccess, ncclUnhandledCudaError, ncclSystemError, ncclInternalError, ncclInvalidArgument,
    ncclInvalidUsage, ncclRemoteError
} ncclResult_t;
typedef enum { ncclSum, ncclProd, ncclMax, ncclMin, ncclAvg, ncclNumOps } ncclRedOp_t;
typedef enum {
    ncclInt8, ncclUint8, ncclInt32, ncclUint32, ncclInt64, ncclUint64, ncclFloat16, ncclFloat32,
    ncclFloat64, ncclBfloat16, ncclFloat8e4m3, ncclFloat8e5m2, ncclNumTypes
} ncclDataType_t;
/* clang-format on */
#endif

ncclResult_t ncclGetVersion(int *version);
const char *ncclGetErrorString(ncclResult_t result);
const char *ncclGetLastError(ncclComm_t comm);

ncclResult_t ncclGetUniqueId(ncclUniqueId *id);
ncclResult_t ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank);
ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t *config);
ncclResult_t ncclCommInitAll(ncclComm_t *comms, int size, const int *devices);
ncclResult_t ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *comm,
                           ncclConfig_t *config);
ncclResult_t ncclCommFinalize(ncclComm_t comm);
ncclResult_t ncclCommDestroy(ncclComm_t comm);
ncclResult_t ncclCommAbort(ncclComm_t comm);
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error);
ncclResult_t ncclCommCount(ncclComm_t comm, int *size);
ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank);
ncclResult_t ncclCommCuDevice(ncclComm_t comm, int *device);

ncclResult_t ncclGroupStart(void);
ncclResult_t ncclGroupEnd(void);
ncclResult_t ncclSend(const void *input, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream);
ncclResult_t ncclRecv(void *output, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream);
ncclResult_t ncclBcast(void *buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream);

/* Each collective's name, and its parameters from the type up to the communicator. */
#define NCCL_COLLECTIVES(X)                                                                        \
    X(AllReduce, ncclDataType_t type, ncclRedOp_t op)                                              \
    X(ReduceScatter, ncclDataType_t type, ncclRedOp_t op)                                          \
    X(Reduce, ncclDataType_t type, ncclRedOp_t op, int root)                                       \
    X(Broadcast, ncclDataType_t type, int root)                                                    \
    X(Gather, ncclDataType_t type, int root)                                                       \
    X(Scatter, ncclDataType_t type, int root)                                                      \
    X(AllGather, ncclDataType_t type)                                                              \
    X(AlltoAll, ncclDataType_t type)

#define NCCL_DECLARE(name, ...)                                                                    \
    ncclResult_t nccl##name(const void *input, void *output, size_t count, __VA_ARGS__,            \
                            ncclComm_t comm, cudaStream_t stream);                                 \
    ncclResult_t nccl##name##Config(const void *input, void *output, size_t count, __VA_ARGS__,    \
                                    ncclComm_t comm, cudaStream_t stream,                          \
                                    const ncclCollConfig_t *config);
NCCL_COLLECTIVES(NCCL_DECLARE)

#endif
