/* Who loads a device's data, and on which cores. */
#pragma once

#include "results/evidence.h"

/* A thread that is queued for this part of the time in which it could run lacks a core. */
#define CROWDED_SHARE 0.25
/* Batches vary, so workers that only just keep up still make the GPU wait. */
#define HEADROOM 1.15
#define WAITED_GROUPS_MAX 4

/* What the loaders were doing while the GPU waited for them. */
struct worker_activity {
    int64_t ns;
    int64_t starting_ns;
    int64_t first_fetch_ns; /* a part of that */
    struct amount reading;
    const char *place; /* the folder in which most of that time went, or NULL */
    const char *filesystem;
    struct site_time hottest[TOP_SITES];
    struct stack_times stacks;
    struct {
        uint16_t id;
        int64_t ns;
    } groups[WAITED_GROUPS_MAX]; /* that it waited for, the longest first */
};

/* Numbers of cores, averaged over the time in which the loader is in use. All zeroes if the
 * scheduler's counts are missing. */
struct cores {
    double permitted; /* by the job's cpuset */
    double free;      /* of those, what other programs left */
    double allowed;   /* by its threads' affinity */
    double quota;     /* 0 for none */
    double usable;    /* the least of those */
    double used;
    double pooled; /* a part of that: by the training process's thread pools, which mostly spin */
    double runnable;
    double throttled_share;
    double step_cpu_ns; /* of one rank, with its workers and without those pools */
    uint32_t ranks;     /* that share them */
};

/* Those who load, be they workers or the training thread. Times and counts are for each step. */
struct loader {
    bool is_measured;
    bool is_library;
    bool are_threads;
    double busy_ns; /* the sum of the next four */
    double cpu_ns;
    double queued_ns;
    double locked_ns;
    double blocked_ns;
    double storage_ns;     /* a part of the last */
    double reading_cpu_ns; /* and of the first: in reads that go to storage */
    double busy_share;     /* of the workers' time, while they are in use */
    double bytes_read;
    double resting_ns;  /* if they work in bursts, as for validation: the time between those */
    double pool_cpu_ns; /* their other threads' */
    double pool_queued_ns;
    double pool_threads; /* how many of those are at work, on average */
    double passes;       /* over the data; 0 if that is not known */
    double starts;
    double starting_ns;
    double restart_ns; /* the idle time that persistent workers would not have */
    double faults;
    const char *mapped_file;
    const char *mapped_filesystem;
    uint32_t allowed_cores;
    uint32_t first_core;
    struct cores cores;
};

/* Threads that mostly wait for the interpreter lock count as one, however many there are. */
static inline bool loader_is_lock_bound(const struct loader *loader) {
    return loader->are_threads && loader->locked_ns * 4 >= loader->busy_ns;
}
