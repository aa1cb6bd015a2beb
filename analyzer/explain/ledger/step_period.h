/* Finds the piece of work that recurs once a step. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How sure it is that what repeats is a step, from least to most. */
enum step_basis {
    BASIS_REPEAT,     /* only the pattern: it could be a layer */
    BASIS_LOOP,       /* launched by the user's loop, outside any model */
    BASIS_OPTIMIZER,  /* the first work of an optimizer's step */
    BASIS_ANNOTATION, /* the first work in a range that the job marked as a step */
};

/* The start of a piece of work. Work with equal keys is the same work, done again. */
struct marker {
    int64_t time;
    uint64_t key;
    uint32_t charges_before;
    uint8_t basis;
    bool in_model;
    bool is_upload;
    bool meets_host; /* a transfer, or the first work after a sync */
    bool has_code;
};

struct anchor {
    uint64_t key;
    enum step_basis basis;
};

bool period_find(const struct marker *markers, size_t count, struct anchor *anchor);

/* How many of the leading intervals between these times are warm-up. `is_warm` says that the
 * job had got going before the first. */
size_t period_count_warm_up(const int64_t *times, size_t count, enum step_basis basis,
                            bool is_warm);

/* Of at least one value. */
int64_t period_median(const int64_t *values, size_t count);
