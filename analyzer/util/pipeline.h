/* Has a second thread fill a ring of slots, a little ahead of the one that uses them. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>

struct pipeline {
    /* Set these three, and the rest to zero. `fill` returns whether another slot may follow. */
    bool (*fill)(void *context, size_t slot);
    void *context;
    unsigned slots;

    size_t taken;
    sem_t empty;
    sem_t full;
    atomic_bool is_stopping;
    bool has_thread; /* otherwise each slot is filled when it is asked for */
    pthread_t thread;
};

void pipeline_start(struct pipeline *pipeline);

/* The next slot, which is the caller's until the next call. There is none after the last. */
size_t pipeline_next(struct pipeline *pipeline);

void pipeline_stop(struct pipeline *pipeline);
