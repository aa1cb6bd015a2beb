/* What the parts of the NCCL stand-in share. Names here start with team_, since every name that
 * starts with nccl is exported. */
#ifndef SIM_NCCL_INTERNAL_H
#define SIM_NCCL_INTERNAL_H

#include "core/os.h"
#include "core/usage.h"
#include "nccl/api.h"

enum { TEAM_MOST_RANKS = 32, TEAM_PAYLOAD_BYTES = 256 * 1024 };

#define TEAM_KIND(name, ...) TEAM_##name,
enum team_kind { NCCL_COLLECTIVES(TEAM_KIND) TEAM_Send, TEAM_Recv };

/* One rank's part in one operation. `sequence` is stored last, and counts from 1. */
struct team_message {
    _Atomic uint64_t sequence;
    uint64_t arrival_ns, block_bytes;
    enum team_kind kind;
    bool is_true; /* As core/contents.h means it. */
    /* The receiver's answer to a send. */
    uint64_t receiver_arrival_ns;
    _Atomic uint64_t received_sequence;
};

struct team_vote {
    _Atomic uint64_t sequence;
    int color, key, segment;
};

/* Collectives and splits need only two places each: to post one, a rank must have finished the one
 * before, which all ranks had posted, so all have finished reading the one before that. */
struct team_member {
    _Atomic int process_id; /* Zero until it joins. */
    _Atomic bool left;
    char machine[SIM_MACHINE_NAME_SIZE];
    CUuuid uuid;
    struct team_vote votes[2];
    struct team_message messages[2 + TEAM_MOST_RANKS]; /* Collectives, then sends by receiver. */
};

/* A communicator's shared segment. Only the pages that are used take memory. */
struct team_board {
    struct team_member members[TEAM_MOST_RANKS];
    _Alignas(8) char payloads[TEAM_MOST_RANKS][2 + TEAM_MOST_RANKS][TEAM_PAYLOAD_BYTES];
};

/* Never freed, because its kernels can outlive an abort. */
struct ncclComm {
    struct team_board *board;
    struct sim_device *device;
    int rank, size;
    uint64_t latency_ns, timeout_ns;
    double bytes_per_ns;
    _Atomic ncclResult_t error;
    uint64_t splits;
    _Atomic uint64_t launched, finished; /* Kernels. */
    /* Guarded by the timeline's lock. */
    uint64_t free_at_ns, collectives, sends[TEAM_MOST_RANKS], receives[TEAM_MOST_RANKS];
};

/* One call. `count` is of the elements in one rank's block. */
struct team_transfer {
    enum team_kind kind;
    const void *input;
    void *output;
    size_t count;
    ncclDataType_t type;
    ncclRedOp_t op;
    int root; /* Or the peer. */
    ncclComm_t comm;
    cudaStream_t stream;
    bool posted, done;
};

/* library.c: says why, and makes the error the communicator's if there is one. */
__attribute__((format(printf, 3, 4))) ncclResult_t team_fail(ncclComm_t comm, ncclResult_t error,
                                                             const char *format, ...);

/* communicators.c */
bool team_has_gone(ncclComm_t comm, int rank);
/* Fails the communicator if a wait since then for this rank is hopeless. Ask `team_has_gone`
 * before looking for the rank's message, since it may post one and leave at once. */
void team_give_up_if_due(ncclComm_t comm, int rank, bool has_gone, uint64_t since_ns);
ncclResult_t team_await_members(ncclComm_t comm);

/* calls.c: inside a group, puts off the wait for the other members until its end. */
ncclResult_t team_finish_joining(ncclComm_t comm);

/* kernels.c: one kernel for transfers that share a communicator and a stream. */
ncclResult_t team_launch(const struct team_transfer *transfers, size_t count);

/* exchange.c: takes the transfer as far as it can go. Once it is done, raises `last_arrival_ns`
 * to the latest of the ranks concerned. */
void team_exchange(struct team_transfer *transfer, uint64_t arrival_ns, uint64_t *last_arrival_ns);

/* arithmetic.c */
size_t team_type_size(ncclDataType_t type);
void team_reduce(const struct team_transfer *transfer, const char *const *inputs, size_t bytes);

static inline uint64_t team_block_bytes(const struct team_transfer *transfer) {
    return transfer->count * team_type_size(transfer->type);
}

static inline bool team_reduces(enum team_kind kind) {
    return kind == TEAM_AllReduce || kind == TEAM_ReduceScatter || kind == TEAM_Reduce;
}

static inline bool team_is_collective(enum team_kind kind) {
    return kind != TEAM_Send && kind != TEAM_Recv;
}

#endif
