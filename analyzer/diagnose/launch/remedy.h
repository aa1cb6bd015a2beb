/* The ways to launch less. Several may be open to one job: the smallest that buys enough is its
 * diagnosis, and the others follow it. */
#pragma once

#include "diagnose/diagnosis.h"

/* A small fix stands before a larger one only if it buys this much. */
#define REMEDY_SPEEDUP_MIN 1.05

struct remedy {
    bool (*is_open)(const struct evidence *);
    void (*change)(const struct evidence *, struct scenario *);
    /* What to do, without its risk. Adds any setting to the finding. */
    struct label (*advise)(const struct evidence *, struct finding *);
    const char *proviso;
};

extern const struct remedy FUSE_OPTIMIZER, DROP_GRADIENTS, ENLARGE_BATCH, CAPTURE_GRAPH;

static inline bool remedy_buys_enough(const struct evidence *evidence, enum remedy_kind kind) {
    return evidence->device->launches.speedups[kind] >= REMEDY_SPEEDUP_MIN;
}

/* For a diagnosis's `step_after`. */
static inline double remedy_step(const struct evidence *evidence, enum remedy_kind kind) {
    double speedup = evidence->device->launches.speedups[kind];
    return speedup > 0 ? report_step_ns(evidence->device) / speedup : 0;
}
