#include "thread.h"

#include "shared_memory.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* The last quarter of the slots is kept for threads that call CUDA. */
#define KEPT_DIVISOR 4U
#define CALLS_FOR_LAST_SLOT_BITS 16U

static struct recorder *recorders[THREAD_SLOTS_MAX];
static pthread_key_t exit_key;
static bool has_exit_key;

THREAD_LOCAL struct ownership thread_owns;
static THREAD_LOCAL bool ending;
static THREAD_LOCAL uint32_t cuda_calls_unplaced;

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

void thread_publish(struct recorder *recorder, const struct record_call *call) {
    publish_run(recorder);
    publish(recorder, call);
}

void thread_end_run(struct recorder *recorder) {
    publish_run(recorder);
    recorder->previous.function = 0;
}

static void release_slot(void *unused) {
    (void)unused;
    struct recorder *recorder = thread_owns.recorder;
    ending = true;
    thread_owns.recorder = NULL;
    thread_owns.burst = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load(process_state) != PROCESS_RECORDING ||
        thread_owns.generation != process_generation)
        return;
    thread_end_run(recorder);
    if (catch_up(recorder))
        write_boundary(recorder, RECORD_THREAD_END);
    atomic_store(&recorder->slot->python_thread, 0);
    atomic_store(&recorder->slot->call_start, 0);
    atomic_store(&recorder->slot->tid, 0);
}

void thread_prepare(void) {
    call_clock_prepare();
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

/* Each of the kept slots takes more calls than the one before, so that a pool of threads which make
 * a few cannot crowd out one that goes on launching. */
static uint32_t slots_allowed(void) {
    uint32_t all = shared_memory_slot_count();
    uint32_t kept = all / KEPT_DIVISOR;
    if (!cuda_calls_unplaced)
        return all - kept;
    uint32_t bits = 31U - (uint32_t)__builtin_clz(cuda_calls_unplaced);
    return bits >= CALLS_FOR_LAST_SLOT_BITS
               ? all
               : all - kept + 1 + kept * bits / CALLS_FOR_LAST_SLOT_BITS;
}

static struct recorder *claim_slot(void) {
    for (uint32_t slot = 0, allowed = slots_allowed(); slot < allowed; slot++) {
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
        recorder->error_number = &errno;
        atomic_store(&recorder->slot->pthread, (uint64_t)pthread_self());
        catch_up(recorder);
        return recorder;
    }
    return NULL;
}

struct recorder *thread_claim_recorder(bool calls_cuda) {
    if (ending || !process_owns_rings())
        return NULL;
    int saved_errno = errno;
    cuda_calls_unplaced += calls_cuda;
    struct recorder *recorder = claim_slot();
    if (recorder) {
        thread_owns = (struct ownership){.recorder = recorder, .generation = process_generation};
        if (has_exit_key)
            pthread_setspecific(exit_key, recorder);
    } else {
        atomic_fetch_add(&shared->calls_unplaced, 1);
    }
    errno = saved_errno;
    return recorder;
}

const struct recorder *thread_recorder_if_any(void) {
    bool recording = atomic_load_explicit(process_state, memory_order_relaxed) == PROCESS_RECORDING;
    return recording && thread_owns.generation == process_generation ? thread_owns.recorder : NULL;
}
