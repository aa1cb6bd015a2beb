#include "collect/process/client_lifecycle.h"

#include "collect/process/client_budget.h"
#include "collect/process/client_gpus.h"
#include "collect/process/client_records.h"
#include "collect/process/ring_reader.h"
#include "collect/process/unused_gpu_checks.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define RING_BYTES_MAX (1ULL << 32)
#define BACKLOG_DIVISOR 16
#define BURST_LULL MILLISECOND

static bool is_ring_size(uint64_t bytes) {
    return bytes >= 4096 && bytes <= RING_BYTES_MAX && (bytes & (bytes - 1)) == 0;
}

/* Only sealed memory cannot shrink under the mapping. */
static bool map_memory(struct client *client, int memory) {
    struct stat status;
    int seals = fcntl(memory, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory, &status) != 0 ||
        (uint64_t)status.st_size < SHARED_HEADER_BYTES)
        return false;
    client->mapped_bytes = SHARED_HEADER_BYTES;
    client->device_mapped_bytes = (size_t)getpagesize();
    struct shared_header *shared =
        mmap(NULL, client->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (shared == MAP_FAILED)
        return false;
    client->shared = shared;
    client->slot_count = shared->slot_count;
    client->thread_ring_bytes = shared->thread_ring_bytes;
    client->device_ring_bytes = shared->device_ring_bytes;
    uint64_t device_offset = shared_ring_offset(client->thread_ring_bytes, client->slot_count);
    client->device_ring = MAP_FAILED;
    if (shared->magic == SHARED_MAGIC && shared->version == SHARED_VERSION &&
        client->slot_count <= THREAD_SLOTS_MAX && is_ring_size(client->thread_ring_bytes) &&
        is_ring_size(client->device_ring_bytes) &&
        device_offset + client->device_ring_bytes <= (uint64_t)status.st_size)
        client->device_ring = mmap(NULL, client->device_mapped_bytes, PROT_READ, MAP_SHARED, memory,
                                   (off_t)device_offset);
    if (client->device_ring == MAP_FAILED)
        munmap(shared, client->mapped_bytes);
    return client->device_ring != MAP_FAILED;
}

/* Returns where the mapping now is. */
static void *extend_mapping(struct client *client, void *start, size_t *bytes, size_t wanted) {
    void *moved = wanted > *bytes ? mremap(start, *bytes, wanted, MREMAP_MAYMOVE) : start;
    if (moved != MAP_FAILED) {
        *bytes = MAX(*bytes, wanted);
        return moved;
    }
    if (!client->lacks_rings)
        job_note_missed_process(client->job);
    client->lacks_rings = true;
    return start;
}

static void map_used_rings(struct client *client) {
    uint32_t slots = atomic_load(&client->shared->slots_used);
    size_t wanted = shared_ring_offset(client->thread_ring_bytes, MIN(slots, client->slot_count));
    client->shared = extend_mapping(client, client->shared, &client->mapped_bytes, wanted);
    VEC_EXTEND(&client->slots,
               (client->mapped_bytes - SHARED_HEADER_BYTES) / client->thread_ring_bytes);
    if (client->shared->used_cuda)
        client->device_ring = extend_mapping(
            client, client->device_ring, &client->device_mapped_bytes, client->device_ring_bytes);
}

struct client *client_attach(struct job_record *job, pid_t pid, int memory) {
    struct client *client = allocate(sizeof *client);
    bool mapped = map_memory(client, memory);
    close(memory);
    if (!mapped) {
        free(client);
        return NULL;
    }
    struct shared_header *shared = client->shared;
    client->job = job;
    client->pid = pid;
    client->death = death_watch_start(pid);
    client->watermark = is_plausible_span(shared->start_time, shared->start_time)
                            ? (int64_t)shared->start_time
                            : now_ns();
    struct process process = {
        .pid = (uint32_t)pid,
        .parent_pid = shared->parent_pid,
        .rank = -1,
        .title = add_bounded_string(&job->writer, shared->title, sizeof shared->title),
        .start = client->watermark,
    };
    client->process = WRITER_ADD(&job->writer, ENTRY_PROCESS, processes, process);
    setup_records_update(client);
    atomic_store(&shared->collector_pid, (uint32_t)getpid());
    return client;
}

/* The state is read first: once it says that tracing has finished, the ring holds the rest.
 * Likewise the rings hold the stacks that a change of setup refers to. */
void client_drain(struct client *client) {
    client_update(client);
    uint32_t setup_changes = client->shared->setup.changes;
    map_used_rings(client);
    for (uint32_t slot = 0; slot < client->slots.count; slot++)
        thread_records_drain(client, slot);
    if (setup_changes != client->setup_changes)
        setup_records_update(client);
    client->setup_changes = setup_changes;
    device_records_drain(client);
    client_budget_steer(client);
}

bool client_has_backlog(const struct client *client) {
    bool has_backlog = client->shared->slots_used > client->slots.count;
    for (uint32_t slot = 0; slot < client->slots.count; slot++) {
        const struct ring *ring = &client->shared->slots[slot].ring;
        has_backlog |= ring->head - ring->tail > client->thread_ring_bytes / BACKLOG_DIVISOR;
    }
    return has_backlog;
}

bool client_is_amid_burst(const struct client *client) {
    for (uint32_t slot = 0; client->unseen_from && slot < client->slots.count; slot++) {
        const struct thread_burst *burst = &client->shared->slots[slot].burst;
        if (burst->state == BURST_IS_OPEN && burst->timed_end + BURST_LULL > (uint64_t)now_ns())
            return true;
    }
    return false;
}

void client_record_ongoing(struct client *client, bool with_calls) {
    for (uint32_t slot = 0; with_calls && slot < client->slots.count; slot++)
        thread_records_note_pending(client, slot, now_ns());
    stops_note_ongoing(client);
    device_records_note_unseen(client);
}

/* The report says how the job's first process ended, and those that used CUDA. */
static bool speaks_for_job(const struct client *client) {
    return client_process(client)->used_cuda ||
           (uint32_t)client->pid == client->job->writer.catalog.processes.items[1].pid;
}

bool client_is_dead(struct client *client) {
    return death_watch_check(&client->death, speaks_for_job(client));
}

static void free_client(struct client *client) {
    client_budget_leave(client);
    munmap(client->shared, client->mapped_bytes);
    munmap(client->device_ring, client->device_mapped_bytes);
    death_watch_stop(&client->death);
    VEC_EACH (slot, &client->slots)
        VEC_FREE(&slot->descriptors);
    VEC_FREE(&client->slots);
    VEC_FREE(&client->counts);
    client_gpus_leave(client);
    struct map *maps[] = {&client->codes,         &client->modules,     &client->stacks,
                          &client->names,         &client->devices,     &client->streams,
                          &client->sampled_codes, &client->counts_index};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    free(client);
}

void client_finish(struct client *client, enum process_end ending) {
    client_drain(client);
    int64_t now = now_ns();
    for (uint32_t slot = 0; slot < client->slots.count; slot++)
        thread_records_finish(client, slot, now);
    stops_note_ongoing(client);
    device_records_note_unseen(client);
    uint32_t exited = client->shared->exited;
    if (speaks_for_job(client))
        job_record_exit(client->job, client->process,
                        client->death.status < 0 && exited ? W_EXITCODE((int)(exited - 1) & 0xff, 0)
                                                           : client->death.status);
    struct process *process = client_process(client);
    process->ending = exited ? PROCESS_EXITED : ending;
    process->end = now;
    unused_checks_process_ended(client);
    if (process->tracing == TRACING_ON)
        process->traced_until = client->watermark;
    writer_define(&client->job->writer, ENTRY_PROCESS, client->process);
    thread_numbers_release_process(&client->job->threads, &client->job->writer.catalog,
                                   client->process);
    free_client(client);
}
