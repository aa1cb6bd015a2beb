#include "util/pipeline.h"

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *fill_all(void *context) {
    struct pipeline *pipeline = context;
    for (size_t filled = 0, has_next = true; has_next; filled++) {
        wait_for(&pipeline->empty);
        has_next = !atomic_load(&pipeline->is_stopping) &&
                   pipeline->fill(pipeline->context, filled % pipeline->slots);
        sem_post(&pipeline->full);
    }
    return NULL;
}

void pipeline_start(struct pipeline *pipeline) {
    sem_init(&pipeline->empty, 0, pipeline->slots);
    sem_init(&pipeline->full, 0, 0);
    pipeline->has_thread = pthread_create(&pipeline->thread, NULL, fill_all, pipeline) == 0;
}

size_t pipeline_next(struct pipeline *pipeline) {
    if (!pipeline->has_thread) {
        pipeline->fill(pipeline->context, 0);
        return 0;
    }
    if (pipeline->taken)
        sem_post(&pipeline->empty);
    wait_for(&pipeline->full);
    return pipeline->taken++ % pipeline->slots;
}

void pipeline_stop(struct pipeline *pipeline) {
    atomic_store(&pipeline->is_stopping, true);
    sem_post(&pipeline->empty);
    if (pipeline->has_thread)
        pthread_join(pipeline->thread, NULL);
    sem_destroy(&pipeline->empty);
    sem_destroy(&pipeline->full);
}
