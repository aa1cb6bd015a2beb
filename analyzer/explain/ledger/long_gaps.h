/* A device's longest gaps. Many are kept, since the start-up's are not known until the end. */
#pragma once

#include "explain/ledger/classify.h"

#define LONG_GAP_MIN (10 * MILLISECOND)

struct long_gap_charges {
    int64_t start;
    int64_t end;
    VEC(struct charge) charges;
};

typedef VEC(struct long_gap_charges) long_gaps; /* longest first */

void long_gaps_add(long_gaps *gaps, int64_t start, int64_t end, const struct charge_set *charges);

struct long_gap long_gap_explain(int64_t start, int64_t end, const struct charge_set *charges,
                                 const struct line_roles *line_roles,
                                 const struct accounts *accounts);

/* Names the longest of those that began from `since` on, and fills the rest with zeroes. */
void long_gaps_explain(const long_gaps *gaps, const struct line_roles *line_roles,
                       const struct accounts *accounts, int64_t since,
                       struct long_gap worst[WORST_STALLS_MAX]);

/* A cause's time in runs of gaps. */
struct bursts {
    int64_t longest_ns;
    struct amount long_ones; /* of at least LONG_GAP_MIN */
};

/* Among the gaps in [from, to). Those that lie closer than `apart` make one run. */
void long_gaps_find_bursts(const long_gaps *gaps, const struct line_roles *line_roles,
                           const struct accounts *accounts, int64_t from, int64_t to, int64_t apart,
                           struct bursts bursts[CAUSE_COUNT]);

void long_gaps_free(long_gaps *gaps);
