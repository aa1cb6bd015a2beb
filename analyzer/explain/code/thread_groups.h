/* A group is the threads or processes that do one task, such as a loader's workers. Its time is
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
    MEASURE_ASSISTING,      /* a part of their running time: autograd's, and Python threads' */
    MEASURE_READING,        /* from files and the network */
    MEASURE_BYTES_READ,
    MEASURE_WRITING, /* logs and checkpoints */
    MEASURE_SLEEPING,
    MEASURE_LOCKED,   /* waiting for the interpreter lock */
    MEASURE_WAITING,  /* for work, or for room to hand it over */
    MEASURE_STARTING, /* from a process's start to its first output */
    MEASURE_STARTS,
    MEASURE_FAULTS,
    MEASURE_FAULTING,  /* the most that they can have taken */
    MEASURE_IN_KERNEL, /* a part of the running time */
    MEASURE_COUNT,

    /* The machine's, in group 0. The last two are multiplied by time. */
    MEASURE_SPARE = MEASURE_RUNNING,
    MEASURE_THROTTLED,
    MEASURE_CORES,
    MEASURE_QUOTA,
};

struct group_usage {
    double of[MEASURE_COUNT];
    uint64_t affinity;
    uint32_t cores; /* the most that any member may use */
};

struct thread_group {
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
    VEC(struct group_usage) buckets;
    VEC(uint32_t) loading_samples; /* by stack, over the whole run */
};

/* The most that a thread's calls have shown of it. */
enum doings { DOES_NOTHING_SEEN, DOES_CALLS, DOES_JOBS_WORK };

struct member {
    uint64_t identity; /* its process and id, since a long recording uses numbers again */
    uint32_t task;
    uint32_t votes;
    int64_t counted_from; /* the span of its scheduler counts */
    int64_t counted_until;
    int64_t sampled_until;
    uint16_t group;
    uint8_t doings;
    bool is_helper;
    bool launches;
};

struct thread_groups {
    const struct timeline *timeline;
    const struct stack_role_table *roles;
    struct io_uses *uses;
    VEC(struct thread_group) list;
    struct map index;
    VEC(struct member) members; /* by thread */
    VEC(int64_t) first_outputs; /* by process; 0 until it has written to a pipe */
    VEC(struct usage) arrived;
    uint64_t launches;
    int64_t origin;
    int64_t bucket_ns;
};

/* Takes usage and capacity events, and ignores the rest. */
void thread_groups_add(struct thread_groups *groups, const struct event *event);

/* Once the timeline has settled: assigns its threads, and books the counts that have arrived. */
void thread_groups_update(struct thread_groups *groups, const uint32_t *main_threads);

/* Books a lane's first `calls` calls, just before they are dropped. */
void thread_groups_retire(struct thread_groups *groups, uint32_t thread, const struct lane *lane,
                          size_t calls);

/* 0 in an imported trace. */
uint16_t thread_group_of(const struct thread_groups *groups, uint32_t thread);

/* Whether a thread is in a worker process that had no output yet at that time. */
bool thread_groups_is_starting(const struct thread_groups *groups, uint32_t thread, int64_t time);

/* What a group is for, judged by what it does; CAUSE_UNKNOWN if that says nothing. */
enum cause thread_groups_purpose(const struct thread_groups *groups, uint16_t group);

/* Whether it loads for itself, unlike a library loader's threads that only pass batches on. */
bool thread_groups_are_workers(const struct thread_groups *groups, uint16_t group);

struct group_usage thread_groups_usage(const struct thread_groups *groups, uint16_t group,
                                       int64_t from, int64_t to);

void group_usage_add(struct group_usage *total, const struct group_usage *spent, double share);

/* The same for one bucket. */
struct group_usage thread_groups_bucket(const struct thread_groups *groups, uint16_t group,
                                        size_t bucket, int64_t from, int64_t to);

void thread_groups_free(struct thread_groups *groups);
