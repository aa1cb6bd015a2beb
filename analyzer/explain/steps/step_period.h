/* Finds the piece of work that recurs once a step. */
#pragma once

#include "results/step_basis.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The start of a piece of work. Work with equal keys is the same work, done again. */
struct marker {
    int64_t time;
    uint64_t key;
    uint32_t charges_before;
    uint32_t stack;
    uint8_t basis;
    bool in_model;
    bool is_upload;
    bool is_download;
    bool meets_host; /* a transfer, or the first work after a sync */
    bool has_code;
    bool is_hooked;
    bool ends_pause; /* the gap before it is a part of one */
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
