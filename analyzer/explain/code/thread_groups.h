/* A crew is the threads or processes that do one duty, such as a loader's workers. Its time is
 * summed in buckets that widen as the run goes on, so that any period can be looked up afterwards
 * in bounded memory, however often its members are replaced. */
#pragma once

#include "explain/code/io_use.h"
#include "explain/code/stack_roles.h"
#include "model/timeline.h"
#include "util/map.h"

/* In nanoseconds unless they are counts. A member is a thread, or a process's main thread. */
enum measure {
    MEASURE_ALIVE,
    MEASURE_RUNNING,
    MEASURE_QUEUED,
    MEASURE_HELPERS_RUNNING, /* the members' other threads: OpenMP's, for example */
    MEASURE_HELPERS_QUEUED,
    MEASURE_HELPERS_ACTIVE, /* the time in which each ran at all often */
    MEASURE_READING,        /* from files and the network */
    MEASURE_SLEEPING,
    MEASURE_LOCKED,   /* waiting for the interpreter lock */
    MEASURE_WAITING,  /* for work, or for room to hand it over */
    MEASURE_STARTING, /* from a process's start to its first output */
    MEASURE_STARTS,
    MEASURE_FAULTS,
    MEASURE_IN_KERNEL, /* a part of the running time */
    MEASURE_COUNT,

    /* The machine's, in crew 0. The last two are multiplied by time. */
    MEASURE_SPARE = MEASURE_RUNNING,
    MEASURE_THROTTLED,
    MEASURE_CORES,
    MEASURE_QUOTA,
};

struct effort {
    double of[MEASURE_COUNT];
    uint64_t affinity;
    uint32_t cores; /* the most that any member may use */
};

struct crew {
    uint32_t pid; /* of the process that it works for */
    bool are_processes;
    bool in_library; /* a library's loader, rather than a hand-written one */
    bool relays;
    uint32_t mapped_target;
    uint64_t launches;
    uint64_t deliveries; /* of data, to the training thread or the GPU */
    uint64_t reads;
    uint64_t log_writes;
    uint64_t state_writes;
    VEC(struct effort) buckets;
};

struct member {
    uint64_t identity; /* its process and id, since a long recording uses numbers again */
    uint32_t duty;
    uint32_t votes;
    uint16_t crew;
    bool is_helper;
};

struct crews {
    const struct timeline *timeline;
    const struct trait_table *traits;
    struct io_uses *uses;
    VEC(struct crew) list;
    struct map index;
    VEC(struct member) members; /* by thread */
    VEC(int64_t) first_outputs; /* by process; 0 until it has written to a pipe */
    VEC(struct usage) arrived;
    uint64_t launches;
    int64_t origin;
    int64_t bucket_ns;
};

/* Takes usage and capacity events, and ignores the rest. */
void crews_add(struct crews *crews, const struct event *event);

/* Once the timeline has settled: assigns its threads, and books the counts that have arrived. */
void crews_update(struct crews *crews, const uint32_t *main_threads);

/* Books a lane's first `calls` calls, just before they are dropped. */
void crews_retire(struct crews *crews, uint32_t thread, const struct lane *lane, size_t calls);

/* 0 in an imported trace. */
uint16_t crews_of(const struct crews *crews, uint32_t thread);

/* Whether a thread is in a worker process that had no output yet at that time. */
bool crews_is_starting(const struct crews *crews, uint32_t thread, int64_t time);

/* What a crew is for, judged by what it does; CAUSE_UNKNOWN if that says nothing. */
enum cause crews_purpose(const struct crews *crews, uint16_t crew);

/* Whether it loads for itself, unlike a library loader's threads that only pass batches on. */
bool crews_are_workers(const struct crews *crews, uint16_t crew);

struct effort crews_effort(const struct crews *crews, uint16_t crew, int64_t from, int64_t to);

void crews_free(struct crews *crews);
