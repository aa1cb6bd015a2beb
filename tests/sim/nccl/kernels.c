/* NCCL's kernels: their names and shapes, and when they end. */
#include "core/copy.h"
#include "core/stream.h"
#include "nccl/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES_PER_CHANNEL = 64 * 1024, MOST_CHANNELS = 24 };
enum { THREADS = 544, REGISTERS = 96, STATIC_SHARED_BYTES = 7104, DYNAMIC_SHARED_BYTES = 82240 };

struct kernel {
    struct sim_rendezvous rendezvous;
    uint64_t number, wire_bytes, last_arrival_ns;
    size_t count;
    struct team_transfer transfers[];
};

static const char *const type_names[ncclNumTypes] = {
    "u8", "u8", "u32", "u32", "u64", "u64", "f16", "f32", "f64", "bf16", "f8e4m3", "f8e5m2"};

/* As in the real library, every operator runs in the kernel named Sum, and whatever is made of
 * sends and receives in SendRecv. */
static void write_name(char *name, size_t size, enum team_kind kind, ncclDataType_t type) {
#define KIND_NAME(name, ...) [TEAM_##name] = #name,
    static const char *const kinds[TEAM_Recv + 1] = {NCCL_COLLECTIVES(KIND_NAME)};
    char plain[64] = "ncclDevKernel_SendRecv";
    if (team_reduces(kind))
        snprintf(plain, sizeof plain, "ncclDevKernel_%s_Sum_%s_RING_LL", kinds[kind],
                 type_names[type]);
    else if (kind == TEAM_Broadcast || kind == TEAM_AllGather)
        snprintf(plain, sizeof plain, "ncclDevKernel_%s_RING_LL", kinds[kind]);
    snprintf(name, size, "_Z%zu%s24ncclDevKernelArgsStorageILm4096EE", strlen(plain), plain);
}

static const char *name_of(const struct team_transfer *transfer) {
    static char names[TEAM_Recv + 1][ncclNumTypes][128];
    static sim_mutex mutex;
    char *name = names[transfer->kind][transfer->type];
    sim_lock(&mutex);
    if (!*name)
        write_name(name, sizeof **names, transfer->kind, transfer->type);
    sim_unlock(&mutex);
    return name;
}

/* What passes through one rank's link in a ring. */
static uint64_t wire_bytes(const struct team_transfer *transfer) {
    uint64_t bytes = team_block_bytes(transfer), size = transfer->comm->size;
    switch (transfer->kind) {
    case TEAM_AllReduce:
        return 2 * bytes * (size - 1) / size;
    case TEAM_Reduce:
    case TEAM_Broadcast:
    case TEAM_Send:
    case TEAM_Recv:
        return bytes;
    default:
        return bytes * (size - 1);
    }
}

static bool share_a_queue(const struct team_transfer *one, const struct team_transfer *other) {
    if (team_is_collective(one->kind))
        return team_is_collective(other->kind);
    return one->kind == other->kind && one->root == other->root;
}

/* Collectives go one at a time, as do the sends to one peer and the receives from one. */
static bool exchange_all(struct kernel *kernel, uint64_t arrival_ns) {
    bool all_done = true;
    for (size_t i = 0; i < kernel->count; i++) {
        struct team_transfer *transfer = &kernel->transfers[i];
        bool is_next = !transfer->done && !transfer->comm->error;
        for (size_t j = 0; is_next && j < i; j++)
            is_next = kernel->transfers[j].done || !share_a_queue(transfer, &kernel->transfers[j]);
        if (is_next)
            team_exchange(transfer, arrival_ns, &kernel->last_arrival_ns);
        all_done &= transfer->done;
    }
    return all_done;
}

/* A communicator serves its kernels in the order of their launches, whatever their streams. */
static uint64_t find_end(struct sim_rendezvous *rendezvous, uint64_t start_ns) {
    struct kernel *kernel = (struct kernel *)rendezvous;
    ncclComm_t comm = kernel->transfers->comm;
    if (kernel->number != comm->finished)
        return 0;
    uint64_t arrival_ns = sim_max(start_ns, comm->free_at_ns);
    if (exchange_all(kernel, arrival_ns))
        comm->free_at_ns = kernel->last_arrival_ns + comm->latency_ns +
                           (uint64_t)(kernel->wire_bytes / comm->bytes_per_ns);
    else if (comm->error)
        comm->free_at_ns = sim_max(arrival_ns + comm->latency_ns, sim_now());
    else
        return 0;
    free(kernel);
    comm->finished++;
    return comm->free_at_ns;
}

static CUresult submit(const struct sim_call *call, const struct team_transfer *transfers,
                       size_t count) {
    if (sim_stream_info(call, transfers->stream).capture) {
        sim_say("capturing NCCL in a graph is not simulated");
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    struct kernel *kernel = sim_zeroed(sizeof *kernel + count * sizeof *transfers);
    kernel->rendezvous.find_end = find_end;
    kernel->number = transfers->comm->launched++;
    kernel->count = count;
    memcpy(kernel->transfers, transfers, count * sizeof *transfers);
    for (size_t i = 0; i < count; i++)
        kernel->wire_bytes += wire_bytes(&transfers[i]);
    uint32_t channels = sim_min(1 + kernel->wire_bytes / BYTES_PER_CHANNEL, MOST_CHANNELS);
    struct sim_work work = {.kind = SIM_KERNEL,
                            .name = name_of(transfers),
                            .shape = {{channels, 1, 1}, {THREADS, 1, 1}, DYNAMIC_SHARED_BYTES},
                            .needs = {REGISTERS, STATIC_SHARED_BYTES, false},
                            .rendezvous = &kernel->rendezvous};
    return sim_submit(call, transfers->stream, &work);
}

static CUresult launch_kernel(const struct team_transfer *transfers, size_t count) {
    static struct sim_api api = {SIM_DRIVER, "cuLaunchKernelEx", SIM_NEEDS_CONTEXT, false, 0};
    struct sim_call call;
    if (sim_call_begin(&call, &api))
        call.result = submit(&call, transfers, count);
    return sim_call_end(&call);
}

/* A collective of one rank is a copy, or nothing at all. */
static CUresult run_alone(const struct team_transfer *transfer) {
    static struct sim_api api = {SIM_RUNTIME, "cudaMemcpyAsync", SIM_NEEDS_CONTEXT, false, 0};
    if (transfer->output == transfer->input)
        return CUDA_SUCCESS;
    struct sim_region region =
        sim_span(transfer->output, transfer->input, team_block_bytes(transfer));
    struct sim_call call;
    if (sim_call_begin(&call, &api))
        call.result = sim_copy(&call, region, transfer->stream, SIM_ASYNC);
    return sim_call_end(&call);
}

ncclResult_t team_launch(const struct team_transfer *transfers, size_t count) {
    struct sim_device *callers_device = sim_current_device();
    sim_set_current_device(transfers->comm->device);
    CUresult result = CUDA_SUCCESS;
    size_t alone = 0;
    while (result == CUDA_SUCCESS && alone < count && transfers->comm->size == 1 &&
           team_is_collective(transfers[alone].kind))
        result = run_alone(&transfers[alone++]);
    if (result == CUDA_SUCCESS && alone < count)
        result = launch_kernel(transfers + alone, count - alone);
    sim_set_current_device(callers_device);
    return result == CUDA_SUCCESS ? ncclSuccess : ncclUnhandledCudaError;
}
