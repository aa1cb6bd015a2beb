#include "thread.h"

#include "process.h"
#include "shared_memory.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define FAST_CALL (10 * MICROSECOND)
#define RUN_PAUSE_MAX (10 * MICROSECOND)
#define RUN_LENGTH_MAX MILLISECOND

static struct recorder *recorders[THREAD_SLOTS_MAX];
static pthread_key_t exit_key;
static bool has_exit_key;

static THREAD_LOCAL struct recorder *own_recorder;
static THREAD_LOCAL uint32_t own_generation;
static THREAD_LOCAL bool ending;

static void count_loss(struct recorder *recorder, const struct record_call *call) {
    struct record_loss *loss = &recorder->slot->loss;
    if (!loss->count)
        loss->start = call->start;
    loss->end = call->end;
    loss->count += (uint32_t)call->count;
}

static bool write_boundary(struct recorder *recorder, enum record_type type) {
    struct record_thread record = {.tid = recorder->slot->tid, .time = now_ns()};
    prctl(PR_GET_NAME, record.name);
    return ring_write(&recorder->writer, type, &record, sizeof record);
}

/* Nothing may enter the ring before the records that say whose it is and what went missing. */
static bool catch_up(struct recorder *recorder) {
    if (UNLIKELY(!recorder->introduced))
        recorder->introduced = write_boundary(recorder, RECORD_THREAD_START);
    struct record_loss *loss = &recorder->slot->loss;
    if (UNLIKELY(loss->count) && recorder->introduced &&
        ring_write(&recorder->writer, RECORD_LOSS, loss, sizeof *loss))
        loss->count = 0;
    return recorder->introduced && !loss->count;
}

static void publish(struct recorder *recorder, const struct record_call *call) {
    if (!catch_up(recorder) || !ring_write(&recorder->writer, RECORD_CALL, call, sizeof *call))
        count_loss(recorder, call);
}

static void publish_run(struct recorder *recorder) {
    struct record_call *run = &recorder->slot->run;
    if (run->count) {
        publish(recorder, run);
        run->count = 0;
    }
}

bool thread_continues_run(const struct recorder *recorder, const struct record_call *call) {
    const struct record_call *previous = &recorder->previous;
    return (call->kind == CALL_READ || call->kind == CALL_WRITE) &&
           call->function == previous->function && call->object == previous->object &&
           call->start - previous->end < RUN_PAUSE_MAX;
}

/* The first call of a run is published at once, so that a lone call is never held back. */
void thread_record_call(struct recorder *recorder, const struct record_call *call) {
    struct record_call *run = &recorder->slot->run;
    bool merges = thread_continues_run(recorder, call) && !call->flags &&
                  call->stack == recorder->previous.stack && call->end - call->start < FAST_CALL;
    recorder->previous = *call;
    if (!merges || (run->count && call->end - run->start > RUN_LENGTH_MAX)) {
        publish_run(recorder);
        publish(recorder, call);
    } else if (run->count) {
        run->end = call->end;
        run->bytes += call->bytes;
        run->count++;
    } else {
        *run = *call;
    }
}

void thread_end_run(struct recorder *recorder) {
    publish_run(recorder);
    recorder->previous.function = 0;
}

static void release_slot(void *unused) {
    (void)unused;
    ending = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load(process_state) != PROCESS_RECORDING || own_generation != process_generation)
        return;
    struct recorder *recorder = own_recorder;
    thread_end_run(recorder);
    if (catch_up(recorder))
        write_boundary(recorder, RECORD_THREAD_END);
    atomic_store(&recorder->slot->python_thread, 0);
    atomic_store(&recorder->slot->call_start, 0);
    atomic_store(&recorder->slot->tid, 0);
}

void thread_prepare(void) {
    has_exit_key = pthread_key_create(&exit_key, release_slot) == 0;
}

static struct recorder *recorder_for_slot(uint32_t slot) {
    struct recorder *recorder = recorders[slot];
    if (recorder && recorder->generation == process_generation)
        return recorder;
    recorder = mmap(recorder, sizeof *recorder, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | (recorder ? MAP_FIXED : 0), -1, 0);
    if (recorder == MAP_FAILED)
        return NULL;
    recorder->generation = process_generation;
    recorder->slot = &shared->slots[slot];
    recorder->writer = shared_memory_thread_ring(slot);
    recorders[slot] = recorder;
    return recorder;
}

static struct recorder *claim_slot(void) {
    for (uint32_t slot = 0; slot < shared->slot_count; slot++) {
        _Atomic uint32_t *owner = &shared->slots[slot].tid;
        uint32_t nobody = 0;
        if (atomic_load(owner) || !atomic_compare_exchange_strong(owner, &nobody, current_tid()))
            continue;
        struct recorder *recorder = recorder_for_slot(slot);
        if (!recorder) {
            atomic_store(owner, 0);
            return NULL;
        }
        uint32_t used = atomic_load(&shared->slots_used);
        while (used <= slot && !atomic_compare_exchange_weak(&shared->slots_used, &used, slot + 1))
            continue;
        recorder->introduced = false;
        atomic_store(&recorder->slot->pthread, (uint64_t)pthread_self());
        catch_up(recorder);
        return recorder;
    }
    return NULL;
}

struct recorder *thread_recorder(void) {
    if (UNLIKELY(ending))
        return NULL;
    if (own_generation == process_generation)
        return own_recorder;
    if (!process_owns_rings())
        return NULL;
    own_recorder = claim_slot();
    if (!own_recorder) {
        atomic_fetch_add(&shared->calls_unplaced, 1);
        return NULL;
    }
    own_generation = process_generation;
    if (has_exit_key)
        pthread_setspecific(exit_key, own_recorder);
    return own_recorder;
}

const struct recorder *thread_recorder_if_any(void) {
    bool recording = atomic_load_explicit(process_state, memory_order_relaxed) == PROCESS_RECORDING;
    return recording && !ending && own_generation == process_generation ? own_recorder : NULL;
}
