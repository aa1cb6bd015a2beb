/* Tells the other ranks when a transfer arrived and what it holds, and takes in theirs. */
#include "core/contents.h"
#include "nccl/internal.h"

#include <string.h>

/* A host adds far more slowly than the GPUs that it imitates. */
enum { MOST_REDUCED_BYTES = 16 * 1024, FIRST_SEND_PLACE = 2 };

static bool has_one_source(enum team_kind kind) {
    return kind == TEAM_Broadcast || kind == TEAM_Scatter;
}

/* The input is either one block, or a block for each rank. */
static int input_blocks(const struct team_transfer *transfer) {
    enum team_kind kind = transfer->kind;
    bool is_dealt = kind == TEAM_ReduceScatter || kind == TEAM_AlltoAll || kind == TEAM_Scatter;
    return is_dealt ? transfer->comm->size : 1;
}

/* How much of each block really moves. */
static size_t moved_bytes(const struct team_transfer *transfer) {
    size_t room = TEAM_PAYLOAD_BYTES / input_blocks(transfer) / sizeof(double) * sizeof(double);
    if (team_reduces(transfer->kind))
        room = sim_min(room, MOST_REDUCED_BYTES);
    return sim_min(room, team_block_bytes(transfer));
}

static void post(struct team_transfer *transfer, int place, uint64_t sequence,
                 uint64_t arrival_ns) {
    ncclComm_t comm = transfer->comm;
    struct team_message *message = &comm->board->members[comm->rank].messages[place];
    bool has_input = !has_one_source(transfer->kind) || transfer->root == comm->rank;
    size_t moved = moved_bytes(transfer);
    message->arrival_ns = arrival_ns;
    message->kind = transfer->kind;
    message->block_bytes = team_block_bytes(transfer);
    message->is_true = !has_input || sim_holds_true_value(transfer->input);
    for (int block = 0; has_input && moved && block < input_blocks(transfer); block++)
        memcpy(comm->board->payloads[comm->rank][place] + block * moved,
               (const char *)transfer->input + block * message->block_bytes, moved);
    message->sequence = sequence;
    transfer->posted = true;
}

static bool has_reached(ncclComm_t comm, int rank, const _Atomic uint64_t *counter,
                        uint64_t sequence, uint64_t arrival_ns) {
    if (*counter == sequence)
        return true;
    bool has_gone = team_has_gone(comm, rank);
    if (*counter == sequence)
        return true;
    team_give_up_if_due(comm, rank, has_gone, arrival_ns);
    return false;
}

/* The real library would hang or write wrong data. */
static bool agrees(const struct team_transfer *transfer, const struct team_message *message,
                   int rank) {
    enum team_kind expected = transfer->kind == TEAM_Recv ? TEAM_Send : transfer->kind;
    if (message->kind == expected && message->block_bytes == team_block_bytes(transfer))
        return true;
    team_fail(transfer->comm, ncclInvalidUsage, "ranks %d and %d made different calls",
              transfer->comm->rank, rank);
    return false;
}

static void note_output(const struct team_transfer *transfer, size_t blocks, bool is_true) {
    if (is_true)
        sim_note_true_write(transfer->output, blocks * team_block_bytes(transfer));
    else
        sim_forget_writes();
}

static void write_output(const struct team_transfer *transfer, int place, bool is_true) {
    ncclComm_t comm = transfer->comm;
    enum team_kind kind = transfer->kind;
    if ((kind == TEAM_Reduce || kind == TEAM_Gather) && transfer->root != comm->rank)
        return;
    size_t moved = moved_bytes(transfer), blocks = 1;
    size_t own_offset = input_blocks(transfer) > 1 ? comm->rank * moved : 0;
    const char *inputs[TEAM_MOST_RANKS];
    for (int rank = 0; rank < TEAM_MOST_RANKS; rank++)
        inputs[rank] = comm->board->payloads[rank][place] + own_offset;
    if (team_reduces(kind)) {
        team_reduce(transfer, inputs, moved);
    } else if (has_one_source(kind)) {
        memcpy(transfer->output, inputs[transfer->root], moved);
    } else {
        blocks = comm->size;
        for (size_t rank = 0; rank < blocks; rank++)
            memcpy((char *)transfer->output + rank * team_block_bytes(transfer), inputs[rank],
                   moved);
    }
    note_output(transfer, blocks, is_true);
}

static bool exchange_with_all(struct team_transfer *transfer, uint64_t arrival_ns,
                              uint64_t *latest_ns) {
    ncclComm_t comm = transfer->comm;
    uint64_t sequence = comm->collectives + 1;
    int place = sequence % 2;
    if (!transfer->posted)
        post(transfer, place, sequence, arrival_ns);
    bool is_true = true;
    for (int rank = 0; rank < comm->size; rank++) {
        const struct team_message *message = &comm->board->members[rank].messages[place];
        if (!has_reached(comm, rank, &message->sequence, sequence, arrival_ns) ||
            !agrees(transfer, message, rank))
            return false;
        *latest_ns = sim_max(*latest_ns, message->arrival_ns);
        is_true &= message->is_true;
    }
    write_output(transfer, place, is_true);
    comm->collectives++;
    return true;
}

static bool send_to_peer(struct team_transfer *transfer, uint64_t arrival_ns, uint64_t *latest_ns) {
    ncclComm_t comm = transfer->comm;
    int peer = transfer->root, place = FIRST_SEND_PLACE + peer;
    uint64_t sequence = comm->sends[peer] + 1;
    const struct team_message *message = &comm->board->members[comm->rank].messages[place];
    if (!transfer->posted)
        post(transfer, place, sequence, arrival_ns);
    if (!has_reached(comm, peer, &message->received_sequence, sequence, arrival_ns))
        return false;
    *latest_ns = message->receiver_arrival_ns;
    comm->sends[peer]++;
    return true;
}

static bool receive_from_peer(struct team_transfer *transfer, uint64_t arrival_ns,
                              uint64_t *latest_ns) {
    ncclComm_t comm = transfer->comm;
    int peer = transfer->root, place = FIRST_SEND_PLACE + comm->rank;
    uint64_t sequence = comm->receives[peer] + 1;
    struct team_message *message = &comm->board->members[peer].messages[place];
    if (!has_reached(comm, peer, &message->sequence, sequence, arrival_ns) ||
        !agrees(transfer, message, peer))
        return false;
    if (transfer->count)
        memcpy(transfer->output, comm->board->payloads[peer][place], moved_bytes(transfer));
    note_output(transfer, 1, message->is_true);
    *latest_ns = message->arrival_ns;
    message->receiver_arrival_ns = arrival_ns;
    message->received_sequence = sequence;
    comm->receives[peer]++;
    return true;
}

void team_exchange(struct team_transfer *transfer, uint64_t arrival_ns, uint64_t *last_arrival_ns) {
    uint64_t latest_ns = 0;
    if (transfer->kind == TEAM_Send)
        transfer->done = send_to_peer(transfer, arrival_ns, &latest_ns);
    else if (transfer->kind == TEAM_Recv)
        transfer->done = receive_from_peer(transfer, arrival_ns, &latest_ns);
    else
        transfer->done = exchange_with_all(transfer, arrival_ns, &latest_ns);
    if (transfer->done)
        *last_arrival_ns = sim_max(*last_arrival_ns, sim_max(arrival_ns, latest_ns));
}
