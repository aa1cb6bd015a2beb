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
