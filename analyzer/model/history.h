/* What stays of a recording's earlier part once its events have been dropped. */
#pragma once

#include "model/collective.h"
#include "model/figures.h"

#define TREND_POINTS_MAX 24U
#define WORST_STALLS_MAX 5U

struct frame_time {
    uint32_t frame;
    int64_t ns;
};

/* A period's figures, with the lines that hold most of each cause. */
struct stretch {
    struct period_summary figures;
    int64_t avoidable_ns[CAUSE_COUNT];
    struct frame_time sites[CAUSE_COUNT][TOP_SITES];
};

/* Some consecutive steady steps. */
struct trend_point {
    int64_t start;
    int64_t end;
    uint64_t steps;
    int64_t busy_ns;
    int64_t causes[CAUSE_COUNT];
    int64_t own_ns;
};

/* One gap between pieces of work, with its largest cause and that cause's line. */
struct long_gap {
    int64_t start;
    int64_t end;
    uint32_t cause;
    uint32_t frame;
};

/* One device's books over [start, end). Two that follow each other merge into one. */
struct digest {
    uint32_t device;
    uint32_t process;
    uint32_t thread; /* that last gave it work */
    int64_t start;
    int64_t end;
    int64_t unseen_ns;
    int64_t edge_ns;
    bool is_estimated;
    bool knows_own_cost;
    bool is_cut; /* device records after `end` were missing when the events were dropped */

    /* With no step boundary, all is `lead`. With one, there are no steps between boundaries. */
    bool has_boundary;
    uint32_t basis;
    uint64_t anchor;
    uint64_t steps;
    int64_t first_boundary;
    int64_t last_boundary;
    struct stretch lead;
    struct stretch steady;
    struct stretch tail;

    /* The gap from `end` on, as far as it could be explained. No work has ended it yet. */
    struct stretch open;
    struct long_gap open_gap;

    uint32_t trend_count;
    struct trend_point trend[TREND_POINTS_MAX];
    struct long_gap stalls[WORST_STALLS_MAX]; /* longest first, then zeroes */
};

static inline void digest_visit_frames(struct digest *digest,
                                       void (*visit)(void *context, uint32_t *frame),
                                       void *context) {
    visit(context, &digest->open_gap.frame);
    for (size_t i = 0; i < WORST_STALLS_MAX; i++)
        visit(context, &digest->stalls[i].frame);
    struct stretch *stretches[] = {&digest->lead, &digest->steady, &digest->tail, &digest->open};
    for (size_t i = 0; i < COUNT_OF(stretches); i++)
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            for (size_t site = 0; site < TOP_SITES; site++)
                visit(context, &stretches[i]->sites[cause][site].frame);
}

struct logged_collective {
    uint32_t device;
    struct collective collective;
};

struct history {
    int64_t detail_start; /* every event that ends later is kept; 0 if none was dropped */
    uint64_t events;
    uint64_t lost_events;
    uint64_t orphans;
    VEC(struct digest) digests;
    VEC(struct logged_collective) collectives; /* only in a summary */
};
