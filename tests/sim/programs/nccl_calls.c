/* Scenarios for NCCL. Each forks its ranks, and ends with status 0 only if all of them do. */
#include "../nccl/api.h"
#include "scenario.h"

#include <cupti_activity.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 3, MILLISECOND_NS = 1000000, WORDS = 4 };

static int rank, gate[2];
static ncclComm_t world;
static int *input, *output;

static ncclResult_t join(int size) {
    ncclUniqueId id;
    OK(ncclGetUniqueId(&id));
    OK(pipe(gate));
    for (int child = 1; child < size && !rank; child++)
        rank = fork() == 0 ? child : 0;
    int devices;
    OK(cudaGetDeviceCount(&devices));
    OK(cudaSetDevice(rank % devices));
    OK(cudaMalloc((void **)&input, 1000000));
    OK(cudaMalloc((void **)&output, 1000000));
    return ncclCommInitRank(&world, size, id, rank);
}

static void reap_ranks(void) {
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

static void open_gate(void) {
    CHECK(write(gate[1], "", 1) == 1);
}

static void await_gate(void) {
    char byte;
    CHECK(read(gate[0], &byte, 1) == 1);
}

static void all_reduce(size_t count, cudaStream_t stream) {
    OK(ncclAllReduce(input, output, count, ncclFloat32, ncclSum, world, stream));
}

/* Rank 2 has a second of work before the first collective, and rank 1 before the second. */
static void late_ranks(void) {
    OK(join(RANKS));
    for (int late = 2; late > 0; late--) {
        OK(spin(rank == late ? 1000 * MILLISECOND_NS : 1000, NULL));
        all_reduce(150000, NULL);
    }
    OK(spin(1000, NULL));
    OK(cudaDeviceSynchronize());
    reap_ranks();
}

/* Rank 1 comes only once rank 0 has seen what waits for the collective and what does not. */
static void dependents(void) {
    cudaStream_t communication, waiting, independent;
    cudaEvent_t event;
    int value = 7;
    OK(join(2));
    if (rank == 1) {
        await_gate();
        all_reduce(1, NULL);
        OK(ncclCommDestroy(world));
        return;
    }
    OK(cudaStreamCreate(&communication));
    OK(cudaStreamCreateWithFlags(&waiting, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event));
    all_reduce(1, communication);
    OK(cudaEventRecord(event, communication));
    OK(cudaStreamDestroy(communication));
    OK(cudaStreamWaitEvent(waiting, event, 0));
    OK(cudaMemcpyAsync(input + 1, &value, sizeof value, cudaMemcpyHostToDevice, waiting));
    value = 0;
    CHECK(cudaEventQuery(event) == cudaErrorNotReady);
    OK(spin(1000, independent));
    OK(cudaEventRecord(event, independent));
    OK(cudaEventSynchronize(event));
    CHECK(cudaStreamQuery(waiting) == cudaErrorNotReady);
    CHECK(cudaStreamQuery(NULL) == cudaErrorNotReady);
    open_gate();
    OK(cudaMemcpyAsync(&value, input + 1, sizeof value, cudaMemcpyDeviceToHost, waiting));
    CHECK(value == 7);
    reap_ranks();
}

/* Rank 0 queues both collectives and then makes no CUDA call until rank 1 has finished them. */
static void absent_host(void) {
    OK(join(2));
    if (rank == 1)
        await_gate();
    all_reduce(1, NULL);
    all_reduce(1, NULL);
    if (rank == 0)
        open_gate();
    else
        OK(cudaStreamSynchronize(NULL));
    reap_ranks();
    ncclResult_t error;
    OK(ncclCommGetAsyncError(world, &error));
    OK(error);
}

static void full_queue(void) {
    cudaEvent_t reduced;
    OK(join(2));
    OK(cudaEventCreate(&reduced));
    if (rank == 1)
        usleep(300000);
    all_reduce(1, NULL);
    OK(cudaEventRecord(reduced, NULL));
    for (int i = 0; i < 1025; i++)
        OK(spin(FOREVER_NS, NULL));
    OK(cudaEventQuery(reduced));
    reap_ranks();
}

static int buffers_returned;

static void lend(uint8_t **buffer, size_t *size, size_t *record_limit) {
    *buffer = malloc(*size = 4096);
    *record_limit = 0;
}

static void take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                      size_t used) {
    (void)context, (void)stream, (void)size;
    CUpti_Activity *record = NULL;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        const CUpti_ActivityKernel10 *kernel = (const void *)record;
        printf("%llu\n", (unsigned long long)(kernel->end - kernel->start));
    }
    free(buffer);
    buffers_returned++;
}

static void traced(void) {
    OK(join(2));
    if (rank == 0) {
        OK(cuptiActivityRegisterCallbacks(lend, take_back));
        OK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
        all_reduce(1, NULL);
        OK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
        all_reduce(1, NULL);
        OK(cuptiActivityFlushAll(0));
        CHECK(buffers_returned == 1);
        open_gate();
        OK(cudaDeviceSynchronize());
        OK(cuptiActivityFlushAll(0));
    } else {
        await_gate();
        all_reduce(1, NULL);
        all_reduce(1, NULL);
        OK(cudaDeviceSynchronize());
    }
    reap_ranks();
}

static void expect(int first, int second, int third) {
    int found[WORDS], expected[] = {first, second, third};
    OK(cudaMemcpy(found, output, sizeof found, cudaMemcpyDeviceToHost));
    CHECK(memcmp(found, expected, sizeof expected) == 0);
    OK(cudaMemset(output, 0, sizeof found));
}

/* Rank r holds 10r + 1, 10r + 2 and 10r + 3. */
static void fill_input(void) {
    int words[] = {10 * rank + 1, 10 * rank + 2, 10 * rank + 3};
    OK(cudaMemcpy(input, words, sizeof words, cudaMemcpyHostToDevice));
}

static void data(void) {
    OK(join(RANKS));
    fill_input();
    OK(ncclAllReduce(input, output, 3, ncclInt32, ncclSum, world, NULL));
    expect(33, 36, 39);
    OK(ncclAllGather(input, output, 1, ncclInt32, world, NULL));
    expect(1, 11, 21);
    OK(ncclReduceScatter(input, output, 1, ncclInt32, ncclMax, world, NULL));
    expect(21 + rank, 0, 0);
    OK(ncclAlltoAll(input, output, 1, ncclInt32, world, NULL));
    expect(1 + rank, 11 + rank, 21 + rank);
    OK(ncclScatter(input, output, 1, ncclInt32, 2, world, NULL));
    expect(21 + rank, 0, 0);
    OK(ncclReduce(input, output, 1, ncclInt32, ncclProd, 1, world, NULL));
    expect(rank == 1 ? 231 : 0, 0, 0);
    OK(ncclGroupStart());
    OK(ncclBroadcast(input, output, 1, ncclInt32, 1, world, NULL));
    OK(ncclRecv(output + 1, 1, ncclInt32, (rank + 1) % RANKS, world, NULL));
    OK(ncclSend(input, 1, ncclInt32, (rank + 2) % RANKS, world, NULL));
    OK(ncclAllReduce(input, output + 2, 1, ncclInt32, ncclAvg, world, NULL));
    OK(ncclGroupEnd());
    expect(11, 10 * ((rank + 1) % RANKS) + 1, 11);
    reap_ranks();
}

static void split(void) {
    ncclComm_t pair;
    OK(join(RANKS));
    fill_input();
    OK(ncclCommSplit(world, rank == 1 ? NCCL_SPLIT_NOCOLOR : 5, -rank, &pair, NULL));
    CHECK((pair == NULL) == (rank == 1));
    if (pair) {
        OK(ncclAllGather(input, output, 1, ncclInt32, pair, NULL));
        expect(21, 1, 0);
    }
    reap_ranks();
}

static void expect_failure(ncclResult_t expected) {
    ncclResult_t error;
    OK(cudaDeviceSynchronize());
    OK(ncclCommGetAsyncError(world, &error));
    CHECK(error == expected);
}

static void dead_rank(void) {
    OK(join(2));
    if (rank == 1)
        _exit(0);
    all_reduce(1, NULL);
    reap_ranks();
    expect_failure(ncclRemoteError);
}

static void stuck_rank(void) {
    OK(join(2));
    if (rank == 1) {
        await_gate();
        return;
    }
    all_reduce(1, NULL);
    expect_failure(ncclRemoteError);
    open_gate();
    reap_ranks();
}

static void missing_rank(void) {
    ncclUniqueId id;
    OK(ncclGetUniqueId(&id));
    CHECK(ncclCommInitRank(&world, 2, id, 0) == ncclRemoteError);
}

static void different_calls(void) {
    OK(join(2));
    all_reduce(1 + rank, NULL);
    expect_failure(ncclInvalidUsage);
    reap_ranks();
}

static void shared_gpu(void) {
    CHECK(join(RANKS + 1) == ncclInvalidUsage);
    reap_ranks();
}

int main(int argc, char **argv) {
    SCENARIO(late_ranks);
    SCENARIO(dependents);
    SCENARIO(absent_host);
    SCENARIO(full_queue);
    SCENARIO(traced);
    SCENARIO(data);
    SCENARIO(split);
    SCENARIO(dead_rank);
    SCENARIO(stuck_rank);
    SCENARIO(missing_rank);
    SCENARIO(different_calls);
    SCENARIO(shared_gpu);
    return 2;
}
