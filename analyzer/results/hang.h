/* A job that has stopped making progress. */
#pragma once

#include "results/site.h"
#include "util/vec.h"

struct stuck_thread {
    int32_t rank;
    uint32_t pid;
    uint32_t tid;
    const char *name;
    const char *call; /* empty if it has no name */
    uint8_t kind;     /* of the call; 0 outside any */
    const char *target;
    struct site site;
    struct site innermost;
    bool is_last_seen; /* in no recorded call, and unsampled; the site is of its last call */
    int64_t ns;
};

/* A long time with no progress, at the end of one host's recording. */
struct hang {
    int64_t ns;
    int64_t step_ns; /* 0 without steps */
    bool is_going_on;
    bool gpu_has_work;
    VEC(struct stuck_thread) threads; /* the one that drives the GPU first */
};
