/* Names single stretches of idle time, using the conclusions of an earlier pass over the same
 * events. Both passes open the same accounts in the same order. */
#pragma once

#include "explain/streaming/analysis.h"
#include "results/site.h"

struct gap_labels {
    const struct analysis *concluded;
    VEC(share_list) shares; /* by device */
};

struct gap_label {
    enum cause cause; /* the largest */
    struct site site;
    int64_t causes[CAUSE_COUNT];
};

struct gap_label gap_labels_describe(struct gap_labels *labels, const struct idle_stretch *stretch);
void gap_labels_free(struct gap_labels *labels);
