/* A thread's ring and what it remembers about the records already in it. */
#ifndef GPUWHY_THREAD_H
#define GPUWHY_THREAD_H

#include "key_cache.h"
#include "ring.h"

#define DESCRIPTOR_CACHE_SIZE 256U

/* Belongs to a slot rather than a thread: definitions in a ring hold for its later owners too. */
struct recorder {
    uint32_t generation;
    struct thread_slot *slot;
    struct ring_writer writer;
    bool introduced;
    struct record_call previous;
    const void *previous_caller;
    uint64_t described[DESCRIPTOR_CACHE_SIZE];
    struct stack_entry frames[STACK_DEPTH_MAX];
    const void *frame_addresses[STACK_DEPTH_MAX];
    char path[4096];
    struct key_cache defined;
};

void thread_prepare(void);

/* The calling thread's recorder, or NULL if it has none. Only while the process is recording. */
struct recorder *thread_recorder(void);

/* The same, without claiming a slot. Callable at any time. */
const struct recorder *thread_recorder_if_any(void);

/* Publishes a finished call, merging it with the ones before if they form a run. */
void thread_record_call(struct recorder *recorder, const struct record_call *call);

/* Publishes the run so far, and keeps the next call from joining it. */
void thread_end_run(struct recorder *recorder);

/* Whether a call starting now would continue the previous one's run, its stack aside. */
bool thread_continues_run(const struct recorder *recorder, const struct record_call *call);

#endif
