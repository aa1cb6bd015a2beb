/* An unbroken stretch of a script, made ready for replaying: the waits in it are found, and taken
 * out of the measured times, so that the replay has to work them out again. */
#pragma once

#include "explain/ledger/submissions.h"

#define NO_ORDER UINT32_MAX

/* An order's place among the others. */
struct cue {
    uint32_t lane;     /* its stream, numbered from 0 */
    uint32_t host;     /* its process, likewise */
    uint32_t previous; /* in its stream */
    uint32_t next;
    uint32_t awaited; /* in another stream */
    int64_t staging;  /* where the call waits: from when the copy could start to when it did */
};

/* Typical delays, measured on the stage itself. */
enum delay { DELAY_LAUNCH, DELAY_COPY_LAUNCH, DELAY_NEXT_KERNEL, DELAY_HAND_OVER, DELAY_COUNT };

struct stage {
    VEC(struct order) orders;
    VEC(struct cue) cues;
    piece_list pieces; /* each `start` is moved past any waiting for the device */
    uint32_t lanes;
    uint32_t hosts;
    size_t queue_depth;
    int64_t delays[DELAY_COUNT];
};

typedef VEC(struct stage) stage_list;

stage_list stages_build(const struct script *script);
void stages_free(stage_list *stages);

/* The delay of an order after the host issues it, and after another order that it follows. */
int64_t stage_launch_delay(const struct stage *stage, size_t index);
int64_t stage_follow_delay(const struct stage *stage, size_t index, size_t followed);

/* Passes over the orders before `count` that had ended by a measured time. `heads` has each
 * lane's first order not yet passed over. Returns the latest of their `ends`, or 0. */
int64_t stage_pass_ended(const struct stage *stage, uint32_t *heads, size_t count, int64_t time,
                         const int64_t *ends);

/* A new array of each lane's first order. */
uint32_t *stage_heads(const struct stage *stage);
