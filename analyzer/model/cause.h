/* Why a GPU was idle. The names are part of the JSON report, and recordings store the causes'
 * numbers. */
#pragma once

#include <stddef.h>

#define CAUSES(X)                                                                                  \
    X(CAUSE_UNKNOWN, "unknown")                                                                    \
    X(CAUSE_DATA_LOADING, "data_loading")                                                          \
    X(CAUSE_TRANSFER, "transfer")                                                                  \
    X(CAUSE_LOGGING, "logging")                                                                    \
    X(CAUSE_CHECKPOINT, "checkpoint")                                                              \
    X(CAUSE_SYNC, "sync")                                                                          \
    X(CAUSE_LAUNCH, "launch")                                                                      \
    X(CAUSE_ALLOCATION, "allocation")                                                              \
    X(CAUSE_COMPILE, "compile")                                                                    \
    X(CAUSE_HOST_COMPUTE, "host_compute")                                                          \
    X(CAUSE_HOST_WAIT, "host_wait")                                                                \
    X(CAUSE_GC, "gc")                                                                              \
    X(CAUSE_PEER_WAIT, "peer_wait")                                                                \
    X(CAUSE_PROFILER, "profiler")

#define CAUSE_ENUMERATOR(cause, name) cause,
#define CAUSE_NAME(cause, name) name,

enum cause { CAUSES(CAUSE_ENUMERATOR) CAUSE_COUNT };

static inline const char *cause_name(enum cause cause) {
    static const char *const NAMES[] = {CAUSES(CAUSE_NAME)};
    return NAMES[cause];
}

/* Where the data loading was done. */
enum loading {
    LOADING_UNSPECIFIED,
    LOADING_IN_TRAINING_THREAD,
    LOADING_IN_WORKERS,
    LOADING_WORKER_RESTART,
    LOADING_COUNT,
};

#define DETAILS(X)                                                                                 \
    X(DETAIL_NONE, NULL)                                                                           \
    X(DETAIL_IN_TRAINING_THREAD, "in_training_thread")                                             \
    X(DETAIL_TOO_FEW_WORKERS, "too_few_workers")                                                   \
    X(DETAIL_SLOW_STORAGE, "slow_storage")                                                         \
    X(DETAIL_WORKER_RESTART, "worker_restart")                                                     \
    X(DETAIL_CPU_AFFINITY, "cpu_affinity")                                                         \
    X(DETAIL_CPU_QUOTA, "cpu_quota")                                                               \
    X(DETAIL_OVERSUBSCRIPTION, "oversubscription")

enum detail { DETAILS(CAUSE_ENUMERATOR) DETAIL_COUNT };

static inline const char *detail_name(enum detail detail) {
    static const char *const NAMES[] = {DETAILS(CAUSE_NAME)};
    return NAMES[detail];
}

/* The change that a finding advises, where its cause has several. */
enum remedy {
    REMEDY_USUAL,
    REMEDY_USE_WORKERS,
    REMEDY_MORE_WORKERS,
    REMEDY_UNSEEN_WORKERS,
    REMEDY_CHEAPER_SAMPLES,
    REMEDY_STEADIER_SUPPLY,
    REMEDY_FASTER_STORAGE,
    REMEDY_PERSISTENT_WORKERS,
    REMEDY_WIDEN_AFFINITY,
    REMEDY_RAISE_QUOTA,
    REMEDY_FEWER_THREADS,
    REMEDY_OVERLAP_COPIES,
    REMEDY_KEEP_ON_DEVICE,
    REMEDY_MERGE_CHECKS,
    REMEDY_DECIDE_ON_DEVICE,
    REMEDY_FIXED_SHAPES,
    REMEDY_ASYNCHRONOUS_LAUNCHES,
    REMEDY_LARGER_BATCH,
    REMEDY_COUNT,
};
