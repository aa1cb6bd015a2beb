/* Making, splitting and ending communicators. An id names the shared segment that the ranks meet
 * in, so they must all be on one real host. */
#include "core/settings.h"
#include "nccl/internal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/shm.h>
#include <unistd.h>

enum { POLL_NS = 500000 };

#define ID_PREFIX "gpusim-nccl"

struct id {
    char prefix[sizeof ID_PREFIX];
    int segment;
};

bool team_has_gone(ncclComm_t comm, int rank) {
    const struct team_member *member = &comm->board->members[rank];
    return member->left || sim_has_ended(member->process_id);
}

void team_give_up_if_due(ncclComm_t comm, int rank, bool has_gone, uint64_t since_ns) {
    if (has_gone)
        team_fail(comm, ncclRemoteError, "rank %d waited for rank %d, which has gone", comm->rank,
                  rank);
    else if (sim_now() > since_ns + comm->timeout_ns)
        team_fail(comm, ncclRemoteError, "rank %d gave up waiting for rank %d", comm->rank, rank);
}

static bool share_a_gpu(const struct team_member *one, const struct team_member *other) {
    return strcmp(one->machine, other->machine) == 0 &&
           memcmp(&one->uuid, &other->uuid, sizeof one->uuid) == 0;
}

ncclResult_t team_await_members(ncclComm_t comm) {
    const struct team_member *members = comm->board->members;
    uint64_t since_ns = sim_now();
    for (int rank = 0; rank < comm->size && !comm->error; rank++) {
        while (!members[rank].process_id && !comm->error) {
            team_give_up_if_due(comm, rank, false, since_ns);
            sim_sleep(POLL_NS);
        }
        for (int earlier = 0; earlier < rank && !comm->error; earlier++)
            if (share_a_gpu(&members[earlier], &members[rank]))
                team_fail(comm, ncclInvalidUsage, "Duplicate GPU detected: ranks %d and %d",
                          earlier, rank);
    }
    return comm->error;
}

/* The segment stays attached here, or it would be gone before the first rank joins. */
static ncclResult_t create_board(struct team_board **board, int *segment) {
    *board = sim_segment_create(sizeof **board, segment);
    return *board ? ncclSuccess
                  : team_fail(NULL, ncclSystemError, "no shared memory: %s", strerror(errno));
}

static ncclResult_t join(ncclComm_t *result, int segment, int size, int rank,
                         struct sim_device *device) {
    if (!result || size < 1 || size > TEAM_MOST_RANKS || rank < 0 || rank >= size || !device)
        return team_fail(NULL, ncclInvalidArgument, "cannot be rank %d of %d", rank, size);
    struct team_board *board = sim_segment_attach(segment, 0);
    if (!board)
        return team_fail(NULL, ncclRemoteError, "the process that made the id has gone");
    ncclComm_t comm = *result = sim_zeroed(sizeof *comm);
    comm->board = board;
    comm->device = device;
    comm->rank = rank;
    comm->size = size;
    comm->latency_ns = sim_number("GPUSIM_NCCL_LATENCY_US", 20, 1, 1e9) * 1000;
    comm->bytes_per_ns = sim_number("GPUSIM_NCCL_GBPS", 100, 0.001, 1e9);
    comm->timeout_ns = sim_number("GPUSIM_NCCL_TIMEOUT_S", 120, 0.001, 1e9) * 1e9;
    sim_activate_context(device);
    struct team_member *member = &board->members[rank];
    const char *machine = sim_machine()->name;
    snprintf(member->machine, sizeof member->machine, "%s", machine ? machine : "");
    member->uuid = device->gpu->uuid;
    member->process_id = getpid();
    return team_finish_joining(comm);
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    if (!id)
        return ncclInvalidArgument;
    struct team_board *board;
    struct id contents = {ID_PREFIX, 0};
    ncclResult_t result = create_board(&board, &contents.segment);
    memset(id, 0, sizeof *id);
    memcpy(id, &contents, sizeof contents);
    return result;
}

static ncclResult_t join_by_id(ncclComm_t *comm, int size, const ncclUniqueId *id, int rank,
                               struct sim_device *device) {
    struct id contents;
    memcpy(&contents, id, sizeof contents);
    if (memcmp(contents.prefix, ID_PREFIX, sizeof ID_PREFIX) != 0)
        return team_fail(NULL, ncclInvalidArgument, "the id is not from ncclGetUniqueId");
    return join(comm, contents.segment, size, rank, device);
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank) {
    if (sim_start_runtime() != CUDA_SUCCESS)
        return ncclUnhandledCudaError;
    struct sim_device *current = sim_current_device();
    return join_by_id(comm, size, &id, rank, current ? current : sim_device_at(0));
}

/* Finishing before the return is right for a non-blocking communicator too. */
ncclResult_t ncclCommInitRankConfig(ncclComm_t *comm, int size, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
    return ncclCommInitRank(comm, size, id, rank);
}

ncclResult_t ncclCommInitAll(ncclComm_t *comms, int size, const int *devices) {
    if (sim_start_runtime() != CUDA_SUCCESS)
        return ncclUnhandledCudaError;
    for (int rank = 0; rank < size; rank++)
        if (!comms || !sim_device_at(devices ? devices[rank] : rank))
            return ncclInvalidArgument;
    ncclUniqueId id;
    ncclResult_t result = ncclGetUniqueId(&id);
    ncclGroupStart();
    for (int rank = 0; rank < size && result == ncclSuccess; rank++)
        result = join_by_id(&comms[rank], size, &id, rank,
                            sim_device_at(devices ? devices[rank] : rank));
    ncclResult_t joined = ncclGroupEnd();
    return result == ncclSuccess ? joined : result;
}

static const struct team_vote *await_vote(ncclComm_t comm, int rank, uint64_t since_ns) {
    const struct team_vote *vote = &comm->board->members[rank].votes[comm->splits % 2];
    while (!comm->error) {
        bool has_gone = team_has_gone(comm, rank);
        if (vote->sequence == comm->splits)
            return vote;
        team_give_up_if_due(comm, rank, has_gone, since_ns);
        sim_sleep(POLL_NS);
    }
    return NULL;
}

/* Every rank offers a segment, and each colour uses that of its first member. */
ncclResult_t ncclCommSplit(ncclComm_t parent, int color, int key, ncclComm_t *comm,
                           ncclConfig_t *config) {
    if (!parent || !comm)
        return ncclInvalidArgument;
    *comm = NULL;
    struct team_board *offered;
    struct team_vote *own = &parent->board->members[parent->rank].votes[++parent->splits % 2];
    if (create_board(&offered, &own->segment) != ncclSuccess)
        return ncclSystemError;
    own->color = color;
    own->key = key;
    own->sequence = parent->splits;
    int size = 0, rank = 0, segment = -1;
    uint64_t since_ns = sim_now();
    for (int other = 0; other < parent->size; other++) {
        const struct team_vote *vote = await_vote(parent, other, since_ns);
        if (!vote || vote->color != color)
            continue;
        if (!size++)
            segment = vote->segment;
        rank += vote->key < key || (vote->key == key && other < parent->rank);
    }
    ncclResult_t result = parent->error;
    if (result == ncclSuccess && color != NCCL_SPLIT_NOCOLOR)
        result = join(comm, segment, size, rank, parent->device);
    shmdt(offered);
    return result;
}

ncclResult_t ncclCommFinalize(ncclComm_t comm) {
    while (comm && comm->finished != comm->launched && !comm->error)
        sim_sleep(POLL_NS);
    return ncclSuccess;
}

/* Its unfinished kernels end at once, and so do those of the ranks that wait for it. */
ncclResult_t ncclCommAbort(ncclComm_t comm) {
    if (comm) {
        comm->error = ncclInvalidUsage;
        comm->board->members[comm->rank].left = true;
    }
    return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    ncclCommFinalize(comm);
    return ncclCommAbort(comm);
}

#define ANSWER(pointer, value)                                                                     \
    (comm && (pointer) ? (*(pointer) = (value), ncclSuccess) : ncclInvalidArgument)

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *error) {
    return ANSWER(error, comm->error);
}

ncclResult_t ncclCommCount(ncclComm_t comm, int *size) {
    return ANSWER(size, comm->size);
}

ncclResult_t ncclCommUserRank(ncclComm_t comm, int *rank) {
    return ANSWER(rank, comm->rank);
}

ncclResult_t ncclCommCuDevice(ncclComm_t comm, int *device) {
    return ANSWER(device, comm->device->index);
}
