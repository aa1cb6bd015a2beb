/* Reads a recording as it grows, starting near its end. */
#pragma once

#include "read/recording/blocks.h"
#include "read/source.h"

enum following {
    FOLLOWING_WAITS,
    FOLLOWING_ENDED,
    FOLLOWING_DOUBTS, /* the next block is unsound, which on a network filesystem may pass */
    FOLLOWING_DAMAGED,
    FOLLOWING_LOST, /* it has fallen too far behind, and a new one must take its place */
};

struct follower {
    const struct source *source;
    struct part part; /* the only file that stays open, so that folded ones free their space */
    struct block_reader reader;
    uint32_t next_part; /* 0 until `part` has ended */
    bool has_skipped;   /* some events were passed over */
    bool has_caught_up;
    int64_t grew_at; /* on this host's monotonic clock */
};

/* Takes in the definitions that come before the recent events. Returns false if the files cannot be
 * opened. */
bool follower_start(struct follower *follower, const struct source *source,
                    struct catalog *catalog);

/* Passes on what is new. */
enum following follower_read(struct follower *follower, struct catalog *catalog, event_sink sink,
                             void *context);

void follower_free(struct follower *follower);
