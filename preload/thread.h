/* A thread's ring and what it remembers about the records already in it. */
#ifndef GPUWHY_THREAD_H
#define GPUWHY_THREAD_H

#include "call_clock.h"
#include "key_cache.h"
#include "process.h"
#include "ring.h"
#include "stacks/native_cache.h"
#include "stacks/python_cache.h"

#define DESCRIPTOR_CACHE_SIZE 256U

#define FAST_CALL (10 * MICROSECOND)
#define RUN_PAUSE_MAX (10 * MICROSECOND)
#define RUN_LENGTH_MAX MILLISECOND

/* What the next call must match to join a run. */
struct previous_call {
    uint64_t end;
    uint64_t stack;
    uint64_t object;
    const void *caller;
    uint16_t function;
};

/* Belongs to a slot rather than a thread: definitions in a ring hold for its later owners too. */
struct recorder {
    struct thread_slot *slot;
    struct ring_writer writer;
    int *error_number; /* the owner's errno, which libc takes a call to find */
    uint32_t generation;
    uint32_t launches;
    bool introduced;
    struct call_clock clock;
    struct previous_call previous;
    uint64_t described[DESCRIPTOR_CACHE_SIZE];
    struct stack_entry frames[STACK_DEPTH_MAX];
    const void *frame_addresses[STACK_DEPTH_MAX];
    char path[4096];
    struct key_cache defined;
    struct python_cache python;
    struct native_cache native;
};

struct ownership {
    struct recorder *recorder; /* NULL once the thread is ending */
    uint32_t generation;
    struct thread_burst *burst; /* its slot's, once it has opened one */
    uint64_t timed_start;
};

extern THREAD_LOCAL struct ownership thread_owns;

void thread_prepare(void);

struct recorder *thread_claim_recorder(bool calls_cuda);

/* The calling thread's recorder, or NULL if it has none. Only while the process is recording. */
static inline struct recorder *thread_recorder(bool calls_cuda) {
    return LIKELY(thread_owns.generation == process_generation) ? thread_owns.recorder
                                                                : thread_claim_recorder(calls_cuda);
}

/* The same, without claiming a slot. Callable at any time. */
const struct recorder *thread_recorder_if_any(void);

/* Publishes the run so far and then a finished call, or counts them as lost. */
void thread_publish(struct recorder *recorder, const struct record_call *call);

/* Publishes the run so far, and keeps the next call from joining it. */
void thread_end_run(struct recorder *recorder);

/* Whether a call would continue the previous one's run, its stack aside. */
static inline bool thread_continues_run(const struct recorder *recorder,
                                        const struct record_call *call) {
    const struct previous_call *previous = &recorder->previous;
    return (call->kind == CALL_READ || call->kind == CALL_WRITE) &&
           call->function == previous->function && call->object == previous->object &&
           call->start - previous->end < RUN_PAUSE_MAX;
}

/* Publishes a finished call, merging it with the ones before if they form a run. The first call of
 * a run is published at once, so that a lone call is never held back. The outcome comes apart from
 * the record, because copying fields that were only just stored stalls the processor. */
static inline void thread_record_call(struct recorder *recorder, struct record_call *call,
                                      uint64_t end, uint64_t bytes, uint8_t flags) {
    struct previous_call *previous = &recorder->previous;
    struct record_call *run = &recorder->slot->run;
    bool merges = call->stack == previous->stack && thread_continues_run(recorder, call) &&
                  !flags && end - call->start < FAST_CALL;
    previous->end = end;
    if (merges && run->count && end - run->start <= RUN_LENGTH_MAX) {
        run->end = end;
        run->bytes += bytes;
        run->count++;
        return;
    }
    previous->stack = call->stack;
    previous->object = call->object;
    previous->function = call->function;
    struct record_call *room = NULL;
    if (!merges && !run->count && !recorder->slot->loss.count && recorder->introduced)
        room = ring_reserve(&recorder->writer, RECORD_CALL, sizeof *room);
    if (LIKELY(room)) {
        room->kind = call->kind;
        room->flags = flags;
        room->function = call->function;
        room->start = call->start;
        room->end = end;
        room->stack = call->stack;
        room->object = call->object;
        room->bytes = bytes;
        room->count = call->count;
        ring_commit(&recorder->writer);
        return;
    }
    call->end = end;
    call->bytes = bytes;
    call->flags = flags;
    if (merges && !run->count)
        *run = *call;
    else
        thread_publish(recorder, call);
}

#endif
