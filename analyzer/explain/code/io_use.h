/* What a call on a descriptor is for, from its direction and its target. */
#pragma once

#include "model/catalog.h"
#include "model/thread_lane.h"

/* Less than this, read once a step, is a setting rather than samples. */
#define SAMPLE_BYTES_MIN 512U

enum io_use {
    USE_NONE,
    USE_READ_DATA,
    USE_WRITE_LOG,
    USE_WRITE_STATE,
    USE_LOCAL, /* code, configuration, devices, results: the host's own business, not a wait */
};

struct io_uses {
    const struct catalog *catalog;
    VEC(uint8_t) contents; /* by target */
};

/* Learns from a call, and says what it is for. Opens and closes are taken for USE_NONE. */
enum io_use io_use_observe(struct io_uses *uses, const struct call *call);

/* For a call in a lane: an open or close is for whatever its neighbours do with the file. */
enum io_use io_use_in_lane(struct io_uses *uses, const struct lane *lane, size_t index);

/* Whether the calls just before the one at `index` read enough of a file to be samples. */
bool io_use_follows_samples(struct io_uses *uses, const struct lane *lane, size_t index);

void io_uses_free(struct io_uses *uses);
