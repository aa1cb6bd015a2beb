/* A chip's limits, and how much of it one launch can fill. */
#pragma once

#include "model/catalog.h"
#include "model/events.h"

#define WARP_THREADS 32U

/* What keeps more of a kernel's blocks from running at once. */
enum fit_limit {
    FIT_BY_GRID,
    FIT_BY_THREADS,
    FIT_BY_BLOCKS,
    FIT_BY_REGISTERS,
    FIT_BY_SHARED_MEMORY,
};

/* Upper bounds, from 0 to 1. */
struct fit {
    double coverage;  /* the SMs that can get a block */
    double occupancy; /* the chip's thread slots that can be taken at once */
    enum fit_limit limit;
};

/* NAME=value lines for the catalog's facts, to be freed; NULL if no NVIDIA chip has such limits.
 * `blocks_per_sm` may be 0, for that of the compute capability. */
char *chip_as_facts(struct chip chip);

/* All zeroes if the device's limits are not on record. */
struct chip chip_of(const struct catalog *catalog, uint32_t device);

/* False if the chip's limits or the work's shape are not known. */
bool chip_fit(const struct chip *chip, struct shape shape, struct fit *fit);
