/* The calls that move data, and the groups that gather several into one kernel. */
#include "nccl/internal.h"

#include <stdlib.h>

static _Thread_local struct {
    unsigned depth;
    struct team_transfer *transfers;
    size_t count, joining_count;
    ncclComm_t joining[TEAM_MOST_RANKS];
} group;

ncclResult_t team_finish_joining(ncclComm_t comm) {
    if (!group.depth || group.joining_count == TEAM_MOST_RANKS)
        return team_await_members(comm);
    group.joining[group.joining_count++] = comm;
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void) {
    group.depth++;
    return ncclSuccess;
}

/* Moves the transfers that belong in the first one's kernel to `batch`, keeping both orders. */
static size_t take_batch(struct team_transfer *batch) {
    size_t taken = 0, kept = 0;
    struct team_transfer first = group.transfers[0];
    for (size_t i = 0; i < group.count; i++) {
        struct team_transfer transfer = group.transfers[i];
        if (transfer.comm == first.comm && transfer.stream == first.stream)
            batch[taken++] = transfer;
        else
            group.transfers[kept++] = transfer;
    }
    group.count = kept;
    return taken;
}

static ncclResult_t first_failure(ncclResult_t earlier, ncclResult_t later) {
    return earlier == ncclSuccess ? later : earlier;
}

ncclResult_t ncclGroupEnd(void) {
    if (!group.depth)
        return team_fail(NULL, ncclInvalidUsage, "ncclGroupEnd outside a group");
    if (--group.depth)
        return ncclSuccess;
    ncclResult_t result = ncclSuccess;
    while (group.joining_count)
        result = first_failure(result, team_await_members(group.joining[--group.joining_count]));
    while (group.count) {
        struct team_transfer *batch = sim_zeroed(group.count * sizeof *batch);
        result = first_failure(result, team_launch(batch, take_batch(batch)));
        free(batch);
    }
    free(group.transfers);
    group.transfers = NULL;
    return result;
}

static ncclResult_t enqueue(struct team_transfer transfer) {
    ncclComm_t comm = transfer.comm;
    if (!comm || (unsigned)transfer.type >= ncclNumTypes || (unsigned)transfer.op >= ncclNumOps ||
        transfer.root < 0 || transfer.root >= comm->size)
        return team_fail(NULL, ncclInvalidArgument, "bad communicator, type, operator or rank");
    if (comm->error || (!transfer.count && team_is_collective(transfer.kind)))
        return comm->error;
    if (!group.depth)
        return team_launch(&transfer, 1);
    struct team_transfer *grown = realloc(group.transfers, (group.count + 1) * sizeof *grown);
    if (!grown)
        sim_abort("out of host memory");
    group.transfers = grown;
    group.transfers[group.count++] = transfer;
    return ncclSuccess;
}

/* These stand in for the parameters that a collective does not have. */
static const ncclRedOp_t op = ncclSum;
static const int root = 0;

#define TRANSFER(name)                                                                             \
    ((struct team_transfer){TEAM_##name, input, output, count, type, op, root, comm, stream,       \
                            false, false})
#define DEFINE(name, ...)                                                                          \
    ncclResult_t nccl##name(const void *input, void *output, size_t count, __VA_ARGS__,            \
                            ncclComm_t comm, cudaStream_t stream) {                                \
        return enqueue(TRANSFER(name));                                                            \
    }                                                                                              \
    ncclResult_t nccl##name##Config(const void *input, void *output, size_t count, __VA_ARGS__,    \
                                    ncclComm_t comm, cudaStream_t stream,                          \
                                    const ncclCollConfig_t *config) {                              \
        return enqueue(TRANSFER(name));                                                            \
    }
NCCL_COLLECTIVES(DEFINE)

ncclResult_t ncclBcast(void *buffer, size_t count, ncclDataType_t type, int root, ncclComm_t comm,
                       cudaStream_t stream) {
    return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

ncclResult_t ncclSend(const void *input, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
    return enqueue((struct team_transfer){TEAM_Send, input, NULL, count, type, .root = peer,
                                          .comm = comm, .stream = stream});
}

ncclResult_t ncclRecv(void *output, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
    return enqueue((struct team_transfer){TEAM_Recv, NULL, output, count, type, .root = peer,
                                          .comm = comm, .stream = stream});
}
