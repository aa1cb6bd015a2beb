/* What a checkup means. */
#pragma once

#include "diagnose/setup/blockers.h"
#include "model/checkup.h"

enum capture_level { CAPTURE_NONE, CAPTURE_HOST_ONLY, CAPTURE_ESTIMATED, CAPTURE_MEASURED };

/* It points into its checkup. */
struct health {
    blocker_list blockers;
    bool is_clear; /* every check was made, and found no blocker */
    double usable_cores;
    bool lacks_cores; /* for the loaders of its visible GPUs */
    bool lacks_shared_memory;
    const struct build *nvcc_clash; /* one whose extensions this nvcc cannot build, or NULL */
    enum capture_level capture;
};

struct health health_of(const struct checkup *checkup);
void health_free(struct health *health);
